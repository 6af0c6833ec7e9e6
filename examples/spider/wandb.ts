import { spawn } from "node:child_process";
import type { Writable } from "node:stream";
import { fileURLToPath } from "node:url";
import type { TrainerEvent } from "@agl/core";

/** An `onEvent` that sends each step to Weights & Biases, through its Python SDK. A fault there never stops the run. */
export function toWandb(python: string, names: { project: string; experiment: string }) {
  let pipe: Writable | undefined;
  return (event: TrainerEvent) => {
    if (event.type === "start") {
      const script = fileURLToPath(new URL("send_to_wandb.py", import.meta.url));
      const args = [script, names.project, names.experiment, event.runId];
      // It outlives Ctrl-C and this process, whose end closes the pipe, for as long as the last upload takes.
      const child = spawn(python, args, { stdio: ["pipe", "ignore", "inherit"], detached: true });
      child.on("error", ({ message }) => console.warn(`Nothing goes to Weights & Biases: ${message}`)).unref();
      pipe = child.stdin.on("error", () => {});
    }
    if (event.type === "step") pipe?.write(`${JSON.stringify({ ...event.metrics, step: event.step })}\n`);
  };
}
