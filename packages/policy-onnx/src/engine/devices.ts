// Opens the device that the options ask for.
import { type Device, type DeviceName, defaultThreads, type Handle, openOnnxDevice } from "@agl/gpu-core/internal";
import { AglError } from "@agl/types";

export interface DeviceOptions {
  device: DeviceName | "auto";
  threads?: number;
  arithmetic?: "float32" | "bfloat16" | "fastest";
}

export interface Opened {
  device: Device;
  /** Why the CPU runs on ONNX Runtime, if that was not asked for. */
  fallback?: string;
}

export async function chooseDevice({
  device: name,
  threads = defaultThreads(),
  arithmetic,
}: DeviceOptions): Promise<Opened> {
  const open = async (one: DeviceName) =>
    one === "cpu" ? openCpu(threads, arithmetic) : { device: await openOnnxDevice(one, threads) };
  if (name !== "auto") return open(name);

  let best = await open("cpu");
  let least = await probe(best.device);
  for (const gpu of ["webgpu", "cuda"] as const) {
    const other = await open(gpu).catch(() => undefined);
    const time = other ? await probe(other.device).catch(() => least) : least;
    await (time < least ? best : other)?.device.close();
    if (other && time < least) [best, least] = [other, time];
  }
  return best;
}

/** `AGL_CPU_KERNELS` names an instruction set, or is `onnx` for none. */
async function openCpu(threads: number, arithmetic: DeviceOptions["arithmetic"]): Promise<Opened> {
  const instructionSet = process.env.AGL_CPU_KERNELS || undefined;
  if (instructionSet === "onnx") return { device: await openOnnxDevice("cpu", threads) };
  try {
    const { openNativeDevice } = await import("@agl/device-native").catch((cause) => {
      throw new AglError("AGL_UNAVAILABLE", "Install @agl/device-native for its native kernels.", { cause });
    });
    return { device: openNativeDevice({ threads, arithmetic, instructionSet }) };
  } catch (error) {
    if (instructionSet) throw error;
    return { device: await openOnnxDevice("cpu", threads), fallback: (error as Error).message };
  }
}

/** Milliseconds for a few products of a layer's size, with one result read back. The first round warms the device up. */
async function probe(device: Device): Promise<number> {
  const [rows, width] = [64, 1024];
  const weight = await device.pack({
    format: "bfloat16",
    shape: [width, width],
    data: new Uint8Array(2 * width * width),
  });
  const [x, y] = device.allocate([
    [rows, width],
    [rows, width],
  ]) as [Handle, Handle];
  async function round(): Promise<number> {
    const start = performance.now();
    for (let i = 0; i < 4; i++) await device.project({ x, linears: [{ weight }], ys: [y] });
    await device.download(y);
    return performance.now() - start;
  }
  const time = Math.min(await round(), await round(), await round());
  device.free([x, y]);
  return time;
}
