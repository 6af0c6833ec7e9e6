import { AglError } from "@agl/types";
import { pythonNames } from "@agl/utils";
import { inPython, type NodeProcess } from "./node-process.js";
import type { Fault } from "./peer.js";

const { program, inVenv } = pythonNames();
export const MAKE_ENVIRONMENT =
  `Make the environment with \`${program} -m venv .venv && ${inVenv} -m pip install -r "${inPython("requirements.txt")}"\`, ` +
  "or name one with `python` or AGL_PYTHON.";

const OUT_OF_MEMORY = /OutOfMemoryError|MemoryError|out of memory|can't allocate memory|bad_alloc/;
const SAVE_MEMORY = "Lower `microBatchTokens`, set `gradientCheckpointing` or `offload`, or add `processes`.";
const RESUME = "`agl train --resume` goes on from the last checkpoint.";

const quoting = (output: string) => (output.trim() ? `\nThe output ends:\n${output.trim()}` : "");

/** Its code is the one that makes a trainer end the run, and not blame an agent. */
export function describeFault(name: string, fault: Fault, output: string): AglError {
  const error = (problem: string, tail = "") =>
    new AglError("AGL_UNAVAILABLE", `PyTorch ${name} ${problem} ${RESUME}${tail}`);
  if (fault.kind === "hung") {
    const remedy = "If the work can take that long, raise `timeoutSeconds`.";
    return error(`gave no answer for ${fault.seconds} s, so every worker was stopped. ${remedy}`);
  }
  if (fault.kind === "died") {
    return error(`died. If the system killed it, memory may have run out. ${SAVE_MEMORY}`, quoting(output));
  }
  if (OUT_OF_MEMORY.test(fault.error)) return error(`ran out of memory (${fault.error.slice(0, 300)}). ${SAVE_MEMORY}`);
  return error(`failed (${fault.error.slice(0, 1000)}).`, quoting(output));
}

/** For a process that ended before it called the trainer. */
export function describeFalseStart({ command, failure, lastOutput }: NodeProcess): AglError {
  const remedy = command.length > 1 ? "Check `nodes`, `python` and `host`." : MAKE_ENVIRONMENT;
  if (failure?.code === "ENOENT") {
    return new AglError("AGL_NOT_FOUND", `torchPolicy() needs \`${command[0]}\`, which was not found. ${remedy}`);
  }
  const problem = `\`${command.join(" ")}\` ${failure ? `cannot start (${failure.code})` : "ended before it was checked"}.`;
  return new AglError("AGL_UNAVAILABLE", `${problem} ${remedy}${quoting(lastOutput)}`);
}
