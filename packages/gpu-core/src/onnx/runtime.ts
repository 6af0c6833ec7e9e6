// Loads ONNX Runtime and runs programs on it.
import { availableParallelism } from "node:os";
import { AglError } from "@agl/types";
import type { InferenceSession, Tensor as OrtTensor } from "onnxruntime-node";
import type { DeviceName } from "../device.js";
import { input, mul, type Value } from "../ops.js";
import { type Shape, type Tensor, type Tensors, zeros } from "../tensor.js";
import { lower } from "./lower.js";
import { abandonTurn, takeTurn } from "./turns.js";
import { OnnxWriter } from "./writer.js";

export type Feeds = Record<string, Tensor<Float32Array | Int32Array>>;

export interface Program<Output extends string> {
  /** Takes each input from the first of `feeds` that has it. Blocks the thread while it computes. */
  run(...feeds: Feeds[]): Promise<Record<Output, Tensor>>;
}

/** Runs graphs on tensors in the host's memory. */
export interface GraphDevice {
  readonly name: DeviceName;
  compile<Output extends string>(outputs: Record<Output, Value>): Promise<Program<Output>>;
  /** Frees every program, and every tensor that is still on the GPU. */
  close(): Promise<void>;
}

/** A tensor on a GPU. Only a program can read it: asking for its data would abort the process. */
export interface Resident {
  readonly gpu: OrtTensor;
  readonly shape: Shape;
  free(): void;
}

export type Feed = Tensor<Float32Array | Int32Array> | Resident;
export type Session = (feeds: Record<string, Feed>) => Promise<(Tensor | Resident)[]>;

export interface SessionOptions {
  /** Results stay on the GPU, and an operator that would run on the CPU is an error. */
  resident?: boolean;
  /** Gives back its working memory after each run, and has no threads. That is slower, but lets there be many. */
  lean?: boolean;
}

export interface Runtime extends GraphDevice {
  /** `write` adds the nodes of a graph, and returns the names of its results. */
  load(write: (onnx: OnnxWriter) => string[], options?: SessionOptions): Promise<Session>;
  lower(onnx: OnnxWriter, outputs: Value[], constants?: Tensors): string[];
}

const REMEDIES: Record<DeviceName, string> = {
  cpu: "ONNX Runtime has builds for Linux and Windows on x64 and arm64, and for macOS on Apple silicon. On those, reinstall onnxruntime-node. On an Intel Mac, build @agl/device-native.",
  webgpu: 'It needs a GPU with a Vulkan, Metal or Direct3D 12 driver. Install one, or set `device: "cpu"`.',
  cuda: 'It needs an NVIDIA GPU, CUDA and cuDNN, and the libraries that the install script of onnxruntime-node downloads. Install them, or set `device: "cpu"`.',
};

/** Small matrices gain nothing from more than 16. */
export const defaultThreads = () => Math.min(availableParallelism(), 16);

/**
 * ONNX Runtime reports its use to Microsoft unless this is set before it loads. A worker thread has only a copy of the
 * environment, so whoever starts one must call this first.
 */
export function disableTelemetry(): void {
  process.env.ORT_DISABLE_TELEMETRY = "1";
}

export const openDevice = (name: DeviceName): Promise<GraphDevice> => openRuntime(name, defaultThreads());

/** Loads ONNX Runtime, and runs a small program to prove that the device is there. */
export async function openRuntime(name: DeviceName, threads: number): Promise<Runtime> {
  disableTelemetry();
  let runtime: Runtime | undefined;
  try {
    const { default: ort } = await import("onnxruntime-node");
    // Failures arrive as exceptions, and need not be printed as well.
    ort.env.logLevel = "fatal";
    runtime = createRuntime(name, threads, ort);
    const x = input("x", [1]);
    await (await runtime.compile({ y: mul(x, x) })).run({ x: zeros(1) });
    return runtime;
  } catch (cause) {
    await runtime?.close();
    throw new AglError("AGL_UNAVAILABLE", `The ${name} device cannot be used here. ${REMEDIES[name]}`, { cause });
  }
}

function createRuntime(name: DeviceName, threads: number, ort: typeof import("onnxruntime-node")): Runtime {
  const sessions: InferenceSession[] = [];
  const residents = new Set<OrtTensor>();
  const shared = name === "webgpu";

  function inTurn<T>(work: () => Promise<T>): Promise<T> {
    if (!shared) return work();
    const end = takeTurn();
    return work().finally(end);
  }

  function free(tensor: OrtTensor): void {
    if (!residents.delete(tensor)) return;
    const end = takeTurn();
    try {
      tensor.dispose();
    } finally {
      end();
    }
  }

  /** Left to the end of its thread, all this would be freed out of turn. */
  function leave(): void {
    void runtime.close();
    abandonTurn();
  }
  if (shared) process.once("exit", leave);

  function toOrt(key: string, feed: Feed | undefined): OrtTensor {
    if (!feed) throw new TypeError(`The program's input "${key}" was not supplied.`);
    if ("gpu" in feed) return ort.Tensor.fromGpuBuffer(feed.gpu.gpuBuffer, { dataType: "float32", dims: feed.shape });
    return new ort.Tensor(feed.data instanceof Int32Array ? "int32" : "float32", feed.data, feed.shape);
  }

  const runtime: Runtime = {
    name,
    lower: (onnx, outputs, constants) => lower(onnx, outputs, name, constants),

    async load(write, { resident = false, lean = false } = {}) {
      const onnx = new OnnxWriter();
      const outputs = write(onnx);
      for (const output of new Set(outputs)) onnx.output(output);
      const settings: InferenceSession.SessionOptions = {
        executionProviders: [name],
        externalData: onnx.externalData,
        intraOpNumThreads: lean ? 1 : threads,
        logSeverityLevel: 4,
        // Graphs run as written: the optimiser would undo a product's chosen order.
        graphOptimizationLevel: "disabled",
        enableCpuMemArena: !lean,
        enableMemPattern: false,
        ...(resident && { preferredOutputLocation: "gpu-buffer" }),
        // Threads spin between the operators of a run, but sleep after it: the next program needs the cores.
        extra: { session: { force_spinning_stop: "1", disable_cpu_ep_fallback: resident ? "1" : "0" } },
      };
      const session = await inTurn(async () => ort.InferenceSession.create(onnx.finish(), settings));
      sessions.push(session);
      return async (feeds) => {
        const inputs = Object.fromEntries(session.inputNames.map((key) => [key, toOrt(key, feeds[key])]));
        const results = await inTurn(() => session.run(inputs));
        return outputs.map((output) => {
          const result = results[output] as OrtTensor;
          if (!resident) return { data: result.data as Float32Array, shape: result.dims };
          residents.add(result);
          return { gpu: result, shape: result.dims, free: () => free(result) };
        });
      };
    },

    async compile(outputs) {
      const session = await runtime.load((onnx) => runtime.lower(onnx, Object.values(outputs)));
      return {
        async run(...feeds) {
          const results = await session(Object.assign({}, ...feeds.toReversed()));
          return Object.fromEntries(Object.keys(outputs).map((key, i) => [key, results[i]])) as never;
        },
      };
    },

    async close() {
      process.off("exit", leave);
      for (const tensor of residents) free(tensor);
      await inTurn(() => Promise.all(sessions.splice(0).map((session) => session.release())));
    },
  };
  return runtime;
}
