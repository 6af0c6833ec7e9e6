// The engine's thread. thread.ts is the other end.
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { failureOf } from "@agl/types";
import { createBirpc } from "birpc";
import { chooseDevice, type Opened } from "./engine/devices.js";
import { type DeviceEngine, type Frozen, loadFrozen, openEngine } from "./engine/engine.js";
import type { CallerSide, EngineSide, Methods } from "./thread.js";

const port = parentPort as MessagePort;
const running = new Map<number, AbortController>();
const engines = new Map<number, DeviceEngine>();
// The first engine sets these, and only one that is open can be joined by another.
let opened: Opened;
let frozen: Frozen;

process.once("exit", () => {
  Atomics.store(workerData, 0, 1);
  Atomics.notify(workerData, 0);
});

function methodsOf(engine: number): Partial<Methods> {
  return {
    ...engines.get(engine),
    async chooseDevice(options) {
      opened ??= await chooseDevice(options);
      const { name, description, widensWeights } = opened.device;
      return { name, description, widensWeights, fallback: opened.fallback };
    },
    async open(options) {
      frozen ??= await loadFrozen(opened.device, options);
      engines.set(engine, await openEngine(opened.device, options, frozen));
    },
    async close() {
      await engines.get(engine)?.close();
      engines.delete(engine);
    },
  };
}

const caller = createBirpc<CallerSide, EngineSide>(
  {
    async run(id, engine, method, sent) {
      const controller = new AbortController();
      running.set(id, controller);
      // A stream's tokens are not awaited, and its caller may have gone.
      const callBack = (value: unknown) => (method === "sample" ? caller.callBack.asEvent : caller.callBack)(id, value);
      const args = sent.map((arg) =>
        arg === "signal" ? controller.signal : arg === "callback" ? callBack : arg.value,
      );
      try {
        return { result: await (methodsOf(engine)[method] as (...args: unknown[]) => unknown)(...args) };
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
