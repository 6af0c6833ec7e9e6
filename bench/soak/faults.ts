// Whether `agl train` survives agents that throw, hang and return nonsense, keeps its size and leaves nothing behind.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { median, row, table } from "../harness.js";
import { FAULTS } from "./agent.js";
import { listeningPorts, processesIn } from "./processes.js";

/** The first third is for caches to fill. The median of the last may exceed that of the middle one by this share. */
const MAX_GROWTH = 0.05;
/** Keep-alive connections come and go with the faults. */
const MAX_DESCRIPTOR_GROWTH = 0.25;
const SAMPLE_MS = 1000;
const STOP_MS = 30_000;
const INTERRUPTED = 130;

interface Sample {
  megabytes: number;
  descriptors: number;
}

/** The median of each of `parts` equal stretches of the run. */
const medians = (samples: Sample[], key: keyof Sample, parts: number) =>
  Array.from({ length: parts }, (_, part) =>
    median(
      samples.slice((part * samples.length) / parts, ((part + 1) * samples.length) / parts).map((one) => one[key]),
    ),
  );

/** Trains in `folder`, which also holds its temporary folder, and ends the run as Ctrl-C does. */
async function train(folder: string, minutes: number, toy: boolean) {
  const path = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));
  const command = [path("../../packages/cli/bin.js"), "train", path("agl.config.ts"), "--out", "run"];
  mkdirSync(join(folder, "tmp"));
  const child = spawn(process.execPath, [...command, "--set", `params.toy=${toy}`], {
    cwd: folder,
    env: { ...process.env, TMPDIR: join(folder, "tmp") },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exited = once(child, "exit");
  const faults = new Map(Object.keys(FAULTS).map((name) => [name, 0]));
  createInterface(child.stdout).on("line", (line) => {
    const name = line.match(/^Fault: (.*)/)?.[1];
    if (name) faults.set(name, (faults.get(name) ?? 0) + 1);
  });

  const samples: Sample[] = [];
  const sockets = new Set<string>();
  const isRunning = () => child.exitCode === null && child.signalCode === null;
  for (const end = Date.now() + 60_000 * minutes; Date.now() < end && isRunning(); await sleep(SAMPLE_MS)) {
    const [tree, ports] = [processesIn(folder), listeningPorts()];
    const descriptors = tree.flatMap((one) => one.descriptors);
    for (const name of descriptors) if (ports.has(name)) sockets.add(name);
    const megabytes = tree.reduce((total, { residentBytes }) => total + residentBytes / 1e6, 0);
    samples.push({ megabytes, descriptors: descriptors.length });
  }

  const lasted = isRunning();
  child.kill("SIGINT");
  const timer = setTimeout(() => child.kill("SIGKILL"), STOP_MS);
  const [code, signal] = await exited.finally(() => clearTimeout(timer));
  await sleep(SAMPLE_MS); // A process that was just killed takes a moment to go.
  return { samples, sockets, faults, lasted, exit: code ?? signal };
}

function readSteps(folder: string): Record<string, number>[] {
  const file = join(folder, "run/metrics.jsonl");
  const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n").slice(0, -1) : [];
  return lines.map((line) => JSON.parse(line)).filter(({ step }) => step > 0);
}

/** Anything but what a run folder is meant to hold. */
function strayFiles(folder: string): string[] {
  const expected =
    /^(tmp|run(\/(run\.json|metrics\.jsonl|store\.sqlite|checkpoints(\/step-\d+(\/.+\.(json|safetensors))?)?))?)$/;
  return readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) => !expected.test(name));
}

function report(folder: string, { samples, sockets, faults, lasted, exit }: Awaited<ReturnType<typeof train>>) {
  const steps = readSteps(folder);
  const total = (name: string) => steps.reduce((sum, step) => sum + (step[`train/${name}`] ?? 0), 0);
  console.log(
    `\n${steps.length} steps, ${total("updates")} updates, ${total("rollouts")} rollouts, ${total("failed")} failed`,
  );
  table("Fault", "Rollouts");
  for (const [name, rollouts] of faults) row(name, rollouts);
  console.log(
    `\nResident MB of all its processes, by tenths of the run: ${medians(samples, "megabytes", 10).map(Math.round).join(" ")}\n`,
  );

  function flat(key: keyof Sample, allowed: number): [boolean, string] {
    const [, middle = 0, last = 0] = medians(samples, key, 3);
    const rule = `${(100 * (last / middle - 1)).toFixed(1)}%, and ${100 * allowed}% is allowed`;
    const detail = `a median of ${Math.round(middle)} in the middle third and ${Math.round(last)} in the last: ${rule}`;
    return [last <= middle * (1 + allowed), detail];
  }
  const none = (found: unknown[], note = ""): [boolean, string] => [
    found.length === 0,
    found.join(", ") || `none${note}`,
  ];
  const ports = listeningPorts();
  const checks: Record<string, [boolean, string]> = {
    "the run": [lasted && exit === INTERRUPTED, `${lasted ? "stopped when told" : "ended early"}, with exit ${exit}`],
    "faults never tried": none([...faults.keys()].filter((name) => !faults.get(name))),
    "memory in MB": flat("megabytes", MAX_GROWTH),
    "open descriptors": flat("descriptors", MAX_DESCRIPTOR_GROWTH),
    "processes left": none(processesIn(folder).map(({ pid }) => pid)),
    "ports left": none(
      [...sockets].flatMap((name) => ports.get(name) ?? []),
      ` of ${sockets.size}`,
    ),
    "files left": none(strayFiles(folder)),
  };
  for (const [name, [passed, detail]] of Object.entries(checks)) {
    console.log(`${passed ? "pass" : "FAIL"}  ${name.padEnd(18)}  ${detail}`);
  }
  return Object.values(checks).every(([passed]) => passed);
}

export async function faults(minutes: number, toy: boolean): Promise<void> {
  if (!(minutes > 0)) throw new Error("--minutes takes a number above 0.");
  if (process.platform !== "linux") throw new Error("The soak reads /proc, so it runs only on Linux.");

  const folder = realpathSync(mkdtempSync(join(tmpdir(), "agl-soak-")));
  if (report(folder, await train(folder, minutes, toy))) rmSync(folder, { recursive: true });
  else {
    console.log(`\nThe run is kept in ${folder}.`);
    process.exitCode = 1;
  }
}
