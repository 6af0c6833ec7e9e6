import { createProgram } from "../../packages/cli/src/program.js";
import { code, page, table } from "./markdown.js";

const INTRODUCTION = `Each command's \`--help\` lists all of its flags. In a checkout, \`agl\` is \`npm run agl --\`.

Progress goes to stderr, as plain lines when that is not a terminal, and \`--json\` leaves one JSON object on stdout. \
The exit code is 0 on success, 1 for a failed run, 2 for bad usage or input, and 130 after Ctrl-C.`;

/** A flag that this many commands describe in the same words is printed once. */
const SHARED_BY = 3;
const HEADER = ["Argument or flag", "Meaning"];

function rowsOf(command) {
  const help = command.createHelp();
  const sentence = (text) => text.replace(/^[a-z]/, (first) => first.toUpperCase());
  return [
    ...command.registeredArguments.map((argument) => [
      code(argument.name()),
      sentence(help.argumentDescription(argument)),
    ]),
    ...command.options.map((option) => [
      code(option.flags),
      `${option.mandatory ? "Required. " : ""}${sentence(help.optionDescription(option))}`,
    ]),
  ];
}

function section(command, isShared) {
  const rows = rowsOf(command);
  const own = rows.filter((row) => !isShared(row));
  const shared = rows.filter(isShared).map(([flag]) => flag.replace(/ <.*>/, ""));
  let printed = "";
  command.configureOutput({ writeOut: (text) => (printed += text) }).outputHelp();
  const examples = printed.split("Examples:\n")[1].trimEnd().replace(/^ +/gm, "");
  return [
    `## agl ${command.name()}`,
    `${code(command.createHelp().commandUsage(command))}: ${command.description()}`,
    `\`\`\`sh\n${examples}\n\`\`\``,
    ...(own.length > 0 ? [table(HEADER, own)] : []),
    ...(shared.length > 0 ? [`[Shared](#shared-flags): ${shared.join(", ")}.`] : []),
  ];
}

export function commandsPage() {
  const { commands } = createProgram(undefined);
  const uses = commands.flatMap((command) => rowsOf(command).map((row) => ({ name: command.name(), row })));
  const usesOf = (row) => uses.filter((use) => String(use.row) === String(row));
  const isShared = (row) => usesOf(row).length >= SHARED_BY;
  const shared = uses
    .filter((use) => isShared(use.row) && usesOf(use.row)[0] === use)
    .map(({ row }) => [
      ...row,
      usesOf(row)
        .map(({ name }) => name)
        .join(", "),
    ]);
  const contents = commands.map((command) => `[${command.name()}](#agl-${command.name()})`).join(" · ");
  return page(
    "Commands",
    "the commands' definitions",
    INTRODUCTION,
    contents,
    ...commands.flatMap((command) => section(command, isShared)),
    "## Shared flags",
    table([...HEADER, "Commands"], shared),
  );
}
