import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { type Device, type DeviceName, openDevice } from "@agl/gpu-core";
import { failureOf } from "@agl/types";
import { type Engine, type EngineOptions, openEngine } from "./engine/engine.js";
import type { Answer, Call } from "./thread.js";

const port = parentPort as MessagePort;
const running = new Map<number, AbortController>();
let device: Device;
let engine: Engine;

process.once("exit", () => {
  Atomics.store(workerData, 0, 1);
  Atomics.notify(workerData, 0);
});

async function probe(name: DeviceName | "auto"): Promise<DeviceName> {
  device = await (name === "auto" ? openDevice("cuda").catch(() => openDevice("cpu")) : openDevice(name));
  return device.name;
}

async function perform({ id, method, argument, streams }: Call, signal: AbortSignal): Promise<unknown> {
  if (method === "probe") return probe(argument as DeviceName | "auto");
  if (method === "open") engine = await openEngine(device, argument as EngineOptions);
  else if (streams) return engine.sample(argument as never, signal, (token) => port.postMessage({ id, token }));
  else return engine[method](argument as never, signal);
}

port.on("message", async (message: Call | { abort: number } | "exit") => {
  if (message === "exit") process.exit();
  if ("abort" in message) return running.get(message.abort)?.abort();
  const { id } = message;
  const controller = new AbortController();
  running.set(id, controller);
  const answer: Answer = await perform(message, controller.signal).then(
    (result) => ({ id, result }),
    (error) => ({ id, failure: failureOf(error) }),
  );
  running.delete(id);
  port.postMessage(answer);
});
