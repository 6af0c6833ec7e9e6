const { npm_package_name: project, npm_lifecycle_script: script = "" } = process.env;
/** How the user runs this command: through npx in their project, through npm in AGL's own checkout, or by itself. */
const AGL = /^["']?agl\b/.test(script) ? "npx agl" : project === "agl" ? "npm run agl --" : "agl";

/** Whatever npm's registry has under AGL's names is not AGL. */
export const howToInstall = (name: string) =>
  name.startsWith("@agl/")
    ? "It is not on npm: install all of AGL's packages, as the README says."
    : `Run \`npm install ${name}\`.`;

/** A command of ours, as the user can paste it. */
export const hint = (...words: string[]) => [AGL, ...words.map(shellWord)].join(" ");

/** Quotes a word for this system's shell. */
export function shellWord(word: string): string {
  if (/^[\w./@:+-]+$/.test(word)) return word;
  if (process.platform !== "win32") return `'${word.replaceAll("'", `'\\''`)}'`;
  // cmd.exe knows only double quotes. Backslashes are plain in them, except just before a quote.
  return `"${word.replace(/(\\+)("|$)/g, "$1$1$2").replaceAll('"', '""')}"`;
}
