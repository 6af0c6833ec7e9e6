import { createProgram } from "../../packages/cli/src/program.js";
import { code, page, table } from "./markdown.js";

const INTRODUCTION = `Each command's \`--help\` prints its part of this page. In a checkout, \`agl\` is \`npm run agl --\`.

Progress goes to stderr, as plain lines when that is not a terminal, and \`--json\` leaves one JSON object on stdout. \
The exit code is 0 on success, 1 for a failed run, 2 for bad usage or input, and 130 after Ctrl-C.`;

function section(command) {
  const help = command.createHelp();
  const sentence = (text) => text.replace(/^[a-z]/, (first) => first.toUpperCase());
  const rows = [
    ...command.registeredArguments.map((argument) => [
      code(argument.name()),
      sentence(help.argumentDescription(argument)),
    ]),
    ...command.options.map((option) => [
      code(option.flags),
      `${option.mandatory ? "Required. " : ""}${sentence(help.optionDescription(option))}`,
    ]),
  ];
  let printed = "";
  command.configureOutput({ writeOut: (text) => (printed += text) }).outputHelp();
  const examples = printed.split("Examples:\n")[1].trimEnd().replace(/^ +/gm, "");
  return [
    `## agl ${command.name()}`,
    `${code(help.commandUsage(command))}: ${command.description()}`,
    table(["Argument or flag", "Meaning"], rows),
    `\`\`\`sh\n${examples}\n\`\`\``,
  ];
}

export function commandsPage() {
  const { commands } = createProgram(undefined);
  const contents = commands.map((command) => `[${command.name()}](#agl-${command.name()})`).join(" · ");
  return page("The command", "the commands' definitions", INTRODUCTION, contents, ...commands.flatMap(section));
}
