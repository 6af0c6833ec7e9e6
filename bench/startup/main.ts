// How long `agl --help` takes, beside a Node that does nothing. CPU time holds on a busy machine, and counts every thread.
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";

const RUNS = 15;
const BIN = fileURLToPath(new URL("../../packages/cli/bin.js", import.meta.url));
const REPORT = `data:text/javascript,process.on("exit", () => console.log(JSON.stringify(process.cpuUsage())))`;

function measure(args: string[]): { cpu: number; wall: number } {
  const start = performance.now();
  const output = execFileSync(process.execPath, ["--import", REPORT, ...args], { encoding: "utf8" });
  const { user, system }: NodeJS.CpuUsage = JSON.parse(output.slice(output.lastIndexOf("{")));
  return { cpu: (user + system) / 1000, wall: performance.now() - start };
}

const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1]?.toFixed(0);

console.log(`| Median of ${RUNS} | CPU ms | Wall ms |\n| --- | ---: | ---: |`);
for (const [name, args] of Object.entries({ "Node alone": ["--eval", "0"], "`agl --help`": [BIN, "--help"] })) {
  const runs = Array.from({ length: RUNS }, () => measure(args));
  console.log(`| ${name} | ${median(runs.map(({ cpu }) => cpu))} | ${median(runs.map(({ wall }) => wall))} |`);
}
