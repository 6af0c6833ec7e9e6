// The engine's thread. thread.ts is the other end.
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import type { Device } from "@agl/gpu-core/internal";
import { failureOf } from "@agl/types";
import { createBirpc } from "birpc";
import { chooseDevice } from "./engine/devices.js";
import { openEngine } from "./engine/engine.js";
import type { CallerSide, EngineSide, Methods } from "./thread.js";

const port = parentPort as MessagePort;
const running = new Map<number, AbortController>();
let device: Device;

process.once("exit", () => {
  Atomics.store(workerData, 0, 1);
  Atomics.notify(workerData, 0);
});

/** `open` adds the engine's own. */
const methods: Partial<Methods> = {
  async chooseDevice(options) {
    const opened = await chooseDevice(options);
    device = opened.device;
    const { name, description, widensWeights } = device;
    return { name, description, widensWeights, fallback: opened.fallback };
  },
  open: async (options) => void Object.assign(methods, await openEngine(device, options)),
};

const caller = createBirpc<CallerSide, EngineSide>(
  {
    async run(id, method, sent) {
      const controller = new AbortController();
      running.set(id, controller);
      // A stream's tokens are not awaited, and its caller may have gone.
      const callBack = (value: unknown) => (method === "sample" ? caller.callBack.asEvent : caller.callBack)(id, value);
      const args = sent.map((arg) =>
        arg === "signal" ? controller.signal : arg === "callback" ? callBack : arg.value,
      );
      try {
        return { result: await (methods[method] as (...args: unknown[]) => unknown)(...args) };
      } catch (error) {
        return { failure: failureOf(error) };
      } finally {
        running.delete(id);
      }
    },
    abort: (id) => running.get(id)?.abort(),
  },
  {
    post: (message) => port.postMessage(message),
    on: (receive) => port.on("message", (message) => (message === "exit" ? process.exit() : receive(message))),
    timeout: -1,
  },
);
