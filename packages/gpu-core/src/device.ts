import { availableParallelism } from "node:os";
import { AglError } from "@agl/types";
import type { InferenceSession } from "onnxruntime-node";
import { type CompileOptions, lower } from "./lower.js";
import { input, matmul, mul, type Value } from "./ops.js";
import { type Tensor, zeros } from "./tensor.js";

export const DEVICE_NAMES = ["cpu", "webgpu", "cuda"] as const;
export type DeviceName = (typeof DEVICE_NAMES)[number];

export type Feeds = Record<string, Tensor<Float32Array | Int32Array>>;

export interface Program<Output extends string> {
  /** Takes each input from the first of `feeds` that has it. Blocks the thread while it computes. */
  run(...feeds: Feeds[]): Promise<Record<Output, Tensor>>;
}

export interface Device {
  readonly name: DeviceName;
  compile<Output extends string>(outputs: Record<Output, Value>, options?: CompileOptions): Promise<Program<Output>>;
  /** Frees every program. */
  close(): Promise<void>;
}

const REMEDIES: Record<DeviceName, string> = {
  cpu: "Reinstall onnxruntime-node, which has builds for Linux, macOS and Windows on x64 and arm64.",
  webgpu: 'It needs a GPU with a Vulkan, Metal or Direct3D 12 driver. Install one, or set `device: "cpu"`.',
  cuda: 'It needs an NVIDIA GPU, CUDA and cuDNN, and the libraries that the install script of onnxruntime-node downloads. Install them, or set `device: "cpu"`.',
};

/** Each program has its own pool of threads, and small matrices gain nothing from more than this. */
const MAX_THREADS = 16;

/**
 * ONNX Runtime reports its use to Microsoft unless this is set before it loads. A worker thread has only a copy of the
 * environment, so whoever starts one must call this first.
 */
export function disableTelemetry(): void {
  process.env.ORT_DISABLE_TELEMETRY = "1";
}

/** Loads ONNX Runtime, and runs a small program to prove that the device is there. */
export async function openDevice(name: DeviceName): Promise<Device> {
  disableTelemetry();
  try {
    const { default: ort } = await import("onnxruntime-node");
    // Failures arrive as exceptions, and need not be printed as well.
    ort.env.logLevel = "fatal";
    const device = createDevice(name, ort);
    const x = input("x", [1]);
    await (await device.compile({ y: mul(x, x) })).run({ x: zeros(1) });
    return device;
  } catch (cause) {
    throw new AglError("AGL_UNAVAILABLE", `The ${name} device cannot be used here. ${REMEDIES[name]}`, { cause });
  }
}

function createDevice(name: DeviceName, ort: typeof import("onnxruntime-node")): Device {
  const sessions: InferenceSession[] = [];
  let signedIsExact: Promise<boolean> | undefined;

  async function build<Output extends string>(
    outputs: Record<Output, Value>,
    options: CompileOptions,
    signedWeights: boolean,
  ): Promise<Program<Output>> {
    const { onnx, outputNames } = lower(outputs, options, { device: name, signedWeights });
    const session = await ort.InferenceSession.create(onnx.finish(), {
      executionProviders: [name],
      externalData: onnx.externalData,
      intraOpNumThreads: Math.min(availableParallelism(), MAX_THREADS),
      logSeverityLevel: 4,
      // Graphs run as written: the optimiser would undo a product's chosen order.
      graphOptimizationLevel: "disabled",
      enableCpuMemArena: !options.lean,
      enableMemPattern: false,
      // Threads spin between the operators of a run, but sleep after it: the next program needs the cores.
      extra: { session: { force_spinning_stop: "1" } },
    });
    sessions.push(session);
    return {
      async run(...feeds: Feeds[]) {
        const inputs = session.inputNames.map((key) => {
          const tensor = feeds.find((feed) => key in feed)?.[key];
          if (!tensor) throw new TypeError(`The program's input "${key}" was not supplied.`);
          return [
            key,
            new ort.Tensor(tensor.data instanceof Int32Array ? "int32" : "float32", tensor.data, tensor.shape),
          ];
        });
        const results = await session.run(Object.fromEntries(inputs));
        const entries = outputNames.map(([key, name]) => [
          key,
          { data: results[name]?.data, shape: results[name]?.dims },
        ]);
        return Object.fromEntries(entries);
      },
    };
  }

  /**
   * Without VNNI, an x64 processor adds pairs of products of unsigned and signed bytes in 16 bits, which saturate.
   * A row of ones times itself puts every byte at its largest, so it shows whether this one does.
   */
  async function trySignedWeights(): Promise<boolean> {
    const ones = { data: Float32Array.of(1, 1, 1), shape: [1, 3] };
    const y = matmul(input("x", ones.shape), input("w", ones.shape), { transposeB: true });
    const program = await build({ y }, { constants: { w: ones }, quantized: true }, true);
    const [sum = 0] = (await program.run({ x: ones })).y.data;
    return Math.abs(sum - 3) < 0.01;
  }

  return {
    name,
    async compile(outputs, options = {}) {
      if (!options.quantized) return build(outputs, options, false);
      signedIsExact ??= trySignedWeights();
      return build(outputs, options, await signedIsExact);
    },
    async close() {
      await Promise.all(sessions.splice(0).map((session) => session.release()));
    },
  };
}
