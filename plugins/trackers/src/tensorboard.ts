// TensorBoard reads files of `Event` messages (tensorboard/compat/proto/event.proto), each framed as a TFRecord.
import { appendFile, mkdir, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { AglError, type Metrics, parseOptions, type TrackedRun, type Tracker } from "@agl/types";
import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import crc32c from "crc-32/crc32c.js";
import { z } from "zod";

const optionsSchema = z.strictObject({
  dir: z.string().min(1).optional().describe("Gets a folder for each run. Unset, `tensorboard` in the run folder."),
});
export type TensorboardOptions = z.input<typeof optionsSchema>;

/** Writes each metric as a scalar, for `tensorboard --logdir runs`. */
export function tensorboard(options: TensorboardOptions = {}): Tracker {
  const { dir } = parseOptions("tensorboard()", optionsSchema, options);
  return {
    name: "TensorBoard",
    async open(run) {
      const folder = folderOf(run, dir);
      await mkdir(folder, { recursive: true });
      // Each opening gets every step again, in a file that supersedes the earlier ones.
      const file = join(folder, `events.out.tfevents.${Date.now()}.${run.id}`);
      await writeFile(file, Buffer.concat([versionEvent(), restartEvent()]));
      return {
        write: (steps) =>
          appendFile(file, Buffer.concat(steps.map(({ step, metrics }) => scalarsEvent(step, metrics)))),
        async close() {},
      };
    },
  };
}

function folderOf(run: TrackedRun, dir: string | undefined): string {
  if (dir !== undefined) return resolve(run.root, dir, run.dir === null ? run.id : `${run.name}-${run.id}`);
  if (run.dir !== null) return join(run.dir, "tensorboard");
  throw new AglError("AGL_INVALID_OPTION", "The run has no folder to write in. Give tensorboard() a `dir`.");
}

const { Bit32, Bit64, LengthDelimited, Varint } = WireType;

/** Event { wall_time = 1, step = 2 }, to which the caller adds what happened. */
function event(step: number): BinaryWriter {
  const seconds = Date.now() / 1000;
  return new BinaryWriter().tag(1, Bit64).double(seconds).tag(2, Varint).int64(step);
}

/** file_version = 3 */
const versionEvent = () => record(event(0).tag(3, LengthDelimited).string("brain.Event:2"));

/** session_log = 7 { status = 1: START }, on which TensorBoard forgets what it has read of the run. */
const restartEvent = () => record(event(0).tag(7, LengthDelimited).fork().tag(1, Varint).int32(1).join());

/** summary = 5 { repeated value = 1 { tag = 1, simple_value = 2 } } */
function scalarsEvent(step: number, metrics: Metrics): Buffer {
  const summary = event(step).tag(5, LengthDelimited).fork();
  for (const [name, value] of Object.entries(metrics)) {
    summary.tag(1, LengthDelimited).fork();
    summary.tag(1, LengthDelimited).string(name).tag(2, Bit32).float(Math.fround(value));
    summary.join();
  }
  return record(summary.join());
}

/** The message's length and then the message, each followed by its checksum. */
function record(message: BinaryWriter): Buffer {
  const data = message.finish();
  const length = new BinaryWriter().fixed64(data.length).finish();
  return Buffer.concat([length, checksum(length), data, checksum(data)]);
}

/** TFRecord's masked CRC-32C: rotated right by 15 bits, plus a constant. */
function checksum(bytes: Uint8Array): Uint8Array {
  const crc = crc32c.buf(bytes);
  return new BinaryWriter().fixed32((((crc >>> 15) | (crc << 17)) + 0xa282ead8) >>> 0).finish();
}
