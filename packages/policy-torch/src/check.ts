import { readFile } from "node:fs/promises";
import { AglError, type Logger } from "@agl/types";
import { MAKE_ENVIRONMENT } from "./faults.js";
import { inPython } from "./node-process.js";
import type { Options } from "./options.js";
import type { Peer } from "./peer.js";

const OLDEST_PYTHON = "3.11";
const IMAGE_PACKAGES = ["pillow", "torchvision"];

/** What check.py finds on one node. */
interface Report {
  host: string;
  address: string;
  /** One that is free there. */
  port: number;
  python: string;
  packages: Record<string, string | null>;
  unseen: string[];
  shadows: string[];
  gpus: number;
  /** The version that PyTorch was built for. */
  cuda?: string | null;
  cudaWarning?: string;
  /** Why PyTorch cannot be used at all. */
  broken?: string;
}

export interface Placement {
  device: "cpu" | "cuda";
  /** On each node. */
  processes: number;
  master: { address: string; port: number };
}

interface Needs {
  /** Every node must see these. */
  paths: string[];
  hasProcessor: boolean;
}

/** Asks every node what it has, and refuses with all of their problems at once. */
export async function checkNodes(nodes: Peer[], needs: Needs, options: Options, log: Logger): Promise<Placement> {
  const pins = await readPins();
  if (!needs.hasProcessor) for (const name of IMAGE_PACKAGES) pins.delete(name);
  const asked = { packages: [...pins.keys()], paths: needs.paths };
  const reports = await Promise.all(nodes.map((node) => node.call<Report>("check", asked)));
  const first = reports[0] as Report;
  const gpus = Math.min(...reports.map((report) => report.gpus));
  const device = options.device === "auto" ? (reports.some((report) => report.gpus) ? "cuda" : "cpu") : options.device;
  const processes = options.processes ?? (device === "cuda" ? Math.max(1, gpus) : 1);

  const problems = reports.flatMap((report, index) => {
    const where = (text: string) => (options.nodes ? `Node ${index} (${report.host}): ${text}` : text);
    for (const doubt of doubtsAbout(report, pins, options)) log.warn(where(doubt));
    const software = softwareProblem(report, first, pins);
    const found = [software ?? (device === "cuda" && gpuProblem(report, processes)), pathProblem(report)];
    return found.flatMap((problem) => (problem ? where(problem) : []));
  });
  if (problems.length === 0) return { device, processes, master: first };
  throw new AglError("AGL_UNAVAILABLE", `torchPolicy() cannot start. ${problems.join("\n")}`);
}

async function readPins(): Promise<Map<string, string>> {
  const lines = (await readFile(inPython("requirements.txt"), "utf8")).trim().split(/\s+/);
  return new Map(lines.map((line) => line.split("==") as [string, string]));
}

/** A build's label, as in 2.16.0+cu130, does not count. */
const compare = (a: string, b: string) => a.replace(/\+.*/, "").localeCompare(b, "en", { numeric: true });

function softwareProblem(report: Report, first: Report, pins: Map<string, string>): string | undefined {
  const { python, packages, broken } = report;
  if (compare(python, OLDEST_PYTHON) < 0) return `It needs Python ${OLDEST_PYTHON} or later, and this is ${python}.`;
  const lacking = [...pins].flatMap(([name, pin]) => {
    const version = packages[name];
    if (!version) return `${name} is not installed`;
    return compare(version, pin) < 0 ? `${name} is ${version}, older than ${pin}` : [];
  });
  if (lacking.length > 0) return `In its Python, ${lacking.join("; ")}. ${MAKE_ENVIRONMENT}`;
  if (broken) return `PyTorch does not load (${broken}). ${shadowing(report) ?? MAKE_ENVIRONMENT}`;
  const odd = [...pins.keys()].find((name) => first.packages[name] && first.packages[name] !== packages[name]);
  return odd && `${odd} is ${packages[odd]}, and ${first.packages[odd]} on node 0. Give all nodes one environment.`;
}

function gpuProblem({ gpus, cuda, cudaWarning }: Report, processes: number): string | undefined {
  if (gpus >= processes) return undefined;
  if (gpus > 0) return `\`processes\` is ${processes}, and there are ${gpus} GPU(s). Lower it.`;
  if (!cuda) return `Its PyTorch was built without CUDA. ${MAKE_ENVIRONMENT}`;
  const remedy = 'Check `nvidia-smi` and CUDA_VISIBLE_DEVICES, or set `device: "cpu"`.';
  return `PyTorch, built for CUDA ${cuda}, finds no GPU${cudaWarning ? ` (${cudaWarning})` : ""}. ${remedy}`;
}

function pathProblem({ unseen }: Report): string | false {
  return unseen.length > 0 && `It cannot see ${unseen.join(" or ")}. Every node needs that at the same path.`;
}

function shadowing({ shadows }: Report): string | undefined {
  if (shadows.length === 0) return undefined;
  return `The CUDA libraries in ${shadows.join(" and ")} hide PyTorch's own. Take that off LD_LIBRARY_PATH.`;
}

function doubtsAbout(report: Report, pins: Map<string, string>, { device }: Options): string[] {
  const newer = [...pins].filter(([name, pin]) => compare(report.packages[name] ?? pin, pin) > 0);
  return [
    ...newer.map(([name, pin]) => `${name} is ${report.packages[name]}, and torchPolicy() was tested with ${pin}.`),
    device !== "cpu" && !report.broken && shadowing(report),
    device === "auto" && report.cudaWarning,
  ].flatMap((doubt) => doubt || []);
}
