import { MessageChannel, receiveMessageOnPort } from "node:worker_threads";
import { parseOptions } from "@agl/types";
import { Piscina } from "piscina";
import { z } from "zod";
import { createExecutor, type Executor, limitFields } from "./executor.js";
import type { Job } from "./quickjs-worker.js";

const optionsSchema = z.strictObject({
  ...limitFields,
  memoryMegabytes: z.int().min(16).max(2048).default(64).describe("For each snippet, the interpreter included."),
});

/** Runs JavaScript in QuickJS, inside WebAssembly, where there are no files, network or process to reach. */
export function quickjsExecutor(options: z.input<typeof optionsSchema> = {}): Executor {
  const { memoryMegabytes, ...limits } = parseOptions("quickjsExecutor()", optionsSchema, options);
  let pool: Piscina<Job, string | undefined> | undefined;

  return createExecutor("JavaScript", limits, async ({ code, signal, start, print }) => {
    pool ??= new Piscina({
      // This path leads to the built file from src/ and from dist/ alike.
      filename: new URL("../dist/quickjs-worker.js", import.meta.url).href,
      execArgv: [],
      minThreads: 0,
      maxThreads: limits.maxConcurrent,
      idleTimeout: 60_000,
    });
    const { port1, port2: port } = new MessageChannel();
    const receive = (text: string | null) => (text === null ? start() : print(text));
    port1.on("message", receive);
    try {
      // An abort ends the thread. QuickJS's own interrupt would miss a single long call of a built-in function.
      return await pool.run({ code, memoryMegabytes, port }, { signal, transferList: [port] });
    } finally {
      // The result can overtake what was printed.
      for (let late = receiveMessageOnPort(port1); late; late = receiveMessageOnPort(port1)) receive(late.message);
      port1.close();
    }
  });
}
