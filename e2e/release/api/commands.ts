import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { createProgram } from "../../../packages/cli/src/program.js";
import { PACKAGES } from "../packages.js";

/** The flags of each of `agl`'s commands, and of each plugin's server. */
export function commandFlags() {
  const program = createProgram({});
  const servers = PACKAGES.flatMap(({ bin = {}, dir }) =>
    Object.entries(bin).map(([name, file]) => [name, join(dir, file)]),
  )
    .filter(([name]) => name !== program.name())
    .map(([name, file]) => [name, execFileSync(process.execPath, [file, "--help"], { encoding: "utf8" })]);
  return Object.fromEntries([
    ["agl", program.commands.map((command) => command.name())],
    ...program.commands.map((command) => [`agl ${command.name()}`, command.options.map(({ long }) => long)]),
    ...servers.map(([name, help]) => [name, help.match(/(?<=^ +)--[\w-]+/gm)]),
  ]);
}
