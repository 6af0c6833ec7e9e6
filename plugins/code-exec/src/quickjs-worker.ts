import type { MessagePort } from "node:worker_threads";
import { newQuickJSWASMModuleFromVariant, newVariant, RELEASE_SYNC } from "quickjs-emscripten";
import { MAX_PRINTED } from "./executor.js";

declare const WebAssembly: { Memory: new (pages: { initial: number; maximum: number }) => never };

export interface Job {
  code: string;
  memoryMegabytes: number;
  /** Gets null as the snippet starts, and then what it prints. */
  port: MessagePort;
}

const PAGES_PER_MEGABYTE = 16;
/** Low enough that QuickJS notices deep recursion before the thread's own stack runs out. */
const STACK_BYTES = 512 * 1024;

/** Runs inside the sandbox, whose only ways out are `write` and `fail`. Both take a string. */
const LAUNCHER = `(code, write, fail) => {
  const spell = (_, value) => typeof value === "bigint" ? String(value) : value instanceof Set || value instanceof Map ? [...value] : value;
  const show = (value) => {
    if (typeof value !== "object" || value === null || value instanceof Error) return String(value);
    try { return JSON.stringify(value, spell); } catch { return String(value); }
  };
  const log = (...values) => write((values.map(show).join(" ") + "\\n").slice(0, ${MAX_PRINTED}));
  globalThis.console = { log, info: log, warn: log, error: log, debug: log };
  const AsyncFunction = (async () => {}).constructor;
  (async () => { await AsyncFunction(code)(); })().catch((error) => fail(error === null ? "" : show(error).slice(0, ${MAX_PRINTED})));
}`;

const OUT_OF_MEMORY = "InternalError: out of memory";

/** Each snippet gets a whole new instance, so nothing in it needs freeing, and nothing can be left for the next. */
export default async function run({ code, memoryMegabytes, port }: Job): Promise<string | undefined> {
  // QuickJS's own memory limit does not hold in this build, and WebAssembly's does.
  const pages = { initial: 16 * PAGES_PER_MEGABYTE, maximum: memoryMegabytes * PAGES_PER_MEGABYTE };
  const variant = newVariant(RELEASE_SYNC, { wasmMemory: new WebAssembly.Memory(pages) });
  const vm = (await newQuickJSWASMModuleFromVariant(variant)).newContext();
  vm.runtime.setMaxStackSize(STACK_BYTES);

  let room = MAX_PRINTED;
  let problem: string | undefined;
  const write = vm.newFunction("write", (handle) => {
    if (room <= 0) return;
    const text = vm.getString(handle);
    room -= text.length;
    port.postMessage(text);
  });
  const fail = vm.newFunction("fail", (handle) => {
    // With no room to build an error, QuickJS throws null.
    problem = vm.getString(handle) || OUT_OF_MEMORY;
  });
  const launch = vm.unwrapResult(vm.evalCode(LAUNCHER));

  port.postMessage(null);
  try {
    const launched = vm.callFunction(launch, vm.undefined, vm.newString(code), write, fail);
    return launched.error || vm.runtime.executePendingJobs().error ? OUT_OF_MEMORY : problem;
  } catch (error) {
    // The snippet brought down the interpreter.
    return String(error);
  }
}
