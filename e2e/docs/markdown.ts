export const code = (text) => `\`${text}\``;

/** A bar would end the cell, and outside code a `<` would open a tag. */
const cell = (text) =>
  text ? ` ${text.replace(/(`.*?`)|</g, (_, span) => span ?? "&lt;").replaceAll("|", "\\|")} ` : " ";

export const table = (header, rows) =>
  [header, header.map(() => "---"), ...rows].map((cells) => `|${cells.map(cell).join("|")}|`).join("\n");

export const page = (title, source, ...parts) =>
  `${[`# ${title}`, `<!-- \`npm run docs\` writes this page from ${source}. -->`, ...parts].join("\n\n")}\n`;
