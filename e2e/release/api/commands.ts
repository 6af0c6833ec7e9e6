import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { createProgram } from "../../../packages/cli/src/program.js";
import { PACKAGES } from "../packages.js";

/** Every command with its arguments and flags, but not their descriptions, which may be reworded. */
export function describeCommands() {
  const program = createProgram({});
  const servers = PACKAGES.flatMap(({ bin = {}, dir }) =>
    Object.entries(bin).flatMap(([name, file]) => (name === program.name() ? [] : [fromHelp(name, join(dir, file))])),
  );
  return `${[program, ...program.commands].map(fromDeclaration).concat(servers).join("\n\n")}\n`;
}

function fromDeclaration(command) {
  const name = [command.parent?.name(), command.name()].filter(Boolean).join(" ");
  const usage = `${name} ${command.usage()}`.replace(" [options]", "");
  return [usage, ...command.options.map(describeFlag).sort()].join("\n  ");
}

function describeFlag({ flags, mandatory, defaultValue, argChoices, envVar, conflictsWith }) {
  const facts = [
    mandatory && "required",
    argChoices && `one of ${argChoices.join(", ")}`,
    defaultValue !== undefined && `default ${JSON.stringify(defaultValue)}`,
    envVar && `or ${envVar}`,
    conflictsWith.length > 0 && `not with --${conflictsWith.join(", --")}`,
  ];
  return `${flags}  ${facts.filter(Boolean).join("; ")}`.trim();
}

function fromHelp(name, file) {
  const help = execFileSync(process.execPath, [file, "--help"], { encoding: "utf8" });
  return [name, ...help.match(/(?<=^ +)--[\w-]+/gm).sort()].join("\n  ");
}
