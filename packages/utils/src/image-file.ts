// An image's file, checked without a decoder: a library reads its header, and its framing shows whether it is whole.
import { hash } from "node:crypto";
import { readFile, stat } from "node:fs/promises";
import { crc32 } from "node:zlib";
import { AglError, type Image } from "@agl/types";
import { imageDimensionsFromData } from "image-dimensions";

/** In base64 it still fits in one request to the gateway or to a store. */
const MAX_MIB = 16;
/** A decoder needs 4 bytes for each, however small the file is. */
const MAX_MEGAPIXELS = 32;
const MAX_SIDE = 16_384;

/**
 * Checks a PNG, JPEG, WebP or GIF, given as its bytes or as a data URL. Errors begin with `name`, so that they can say
 * which image is at fault.
 */
export function parseImage(source: Uint8Array | string, name = "The image"): Image {
  const { bytes, label } = typeof source === "string" ? readDataUrl(source, name) : { bytes: source };
  checkBytes(bytes.length, name);
  const { type = "", width = 0, height = 0 } = imageDimensionsFromData(bytes) ?? {};
  const countFrames = FRAME_COUNTERS[type];
  if (!countFrames) {
    const problem = type ? `is ${type.toUpperCase()}` : "is damaged, or is no image that AGL reads";
    throw refusal(name, `${problem}. Save it as PNG, JPEG, WebP or GIF.`);
  }
  const mediaType = `image/${type}`;
  if (label !== undefined && label !== mediaType) {
    throw refusal(name, `is labelled ${JSON.stringify(label)}, but is ${mediaType}. Label it so.`);
  }
  if (width * height > MAX_MEGAPIXELS * 1e6 || Math.max(width, height) > MAX_SIDE) {
    const limit = `${MAX_MEGAPIXELS} megapixels and ${MAX_SIDE} pixels a side`;
    throw refusal(name, `is ${width}×${height}, and the limit is ${limit}. Scale it down.`);
  }
  const file = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const frames = width * height > 0 ? countFrames(file) : 0;
  if (frames === 0) throw refusal(name, "is cut short or damaged. Use the whole file, or save it again.");
  if (frames > 1) throw refusal(name, "is animated. Save the frame that you want as an image of its own.");
  return { hash: hash("sha256", file), mediaType, width, height, data: file.toString("base64") };
}

/** The same for a file, whose content decides its type. One that cannot be opened throws Node's own error. */
export async function readImage(path: string, name = `The image ${path}`): Promise<Image> {
  const stats = await stat(path);
  if (!stats.isFile()) throw refusal(name, "is not a file. Name one that ends in .png, .jpg, .webp or .gif.");
  checkBytes(stats.size, name);
  return parseImage(await readFile(path), name);
}

function readDataUrl(url: string, name: string): { bytes: Uint8Array; label?: string } {
  const [head, label = ""] = /^data:([^;,]{0,100})(?:;[^,]{0,200})?;base64,/i.exec(url) ?? [];
  if (head === undefined) {
    const problem = /^https?:/i.test(url) ? "is a link, and AGL fetches no URL" : "is not a data URL in base64";
    const remedy =
      "Give its bytes, as in `data:image/png;base64,…`. If a task holds its path, list that key in `images`.";
    throw refusal(name, `${problem}. ${remedy}`);
  }
  const base64 = url.slice(head.length);
  // Node would skip such a character, and so decode other bytes than were meant.
  const stray = /[^\w+/=\s-]/.exec(base64)?.[0];
  if (stray) throw refusal(name, `has ${JSON.stringify(stray)} in its base64. Encode it again.`);
  return { bytes: Buffer.from(base64, "base64"), label: label.toLowerCase().replace("image/jpg", "image/jpeg") };
}

function checkBytes(size: number, name: string): void {
  if (size > MAX_MIB * 2 ** 20) throw refusal(name, `is over ${MAX_MIB} MiB. Scale it down, or save it as JPEG.`);
}

const refusal = (name: string, problem: string) => new AglError("AGL_INVALID_INPUT", `${name} ${problem}`);

/** Each follows a format's framing to its end mark, and gives 0 if that is not reached. What comes after is ignored. */
const FRAME_COUNTERS: Record<string, (file: Buffer) => number> = {
  /** After the signature come chunks: a length, a type, so many bytes, and a checksum of the last two. */
  png(file) {
    let [frames, hasPixels] = [1, false];
    for (let at = 8; at + 12 <= file.length; ) {
      const end = at + 8 + file.readUInt32BE(at);
      if (end + 4 > file.length || crc32(file.subarray(at + 4, end)) !== file.readUInt32BE(end)) break;
      const type = file.toString("latin1", at + 4, at + 8);
      if (type === "IEND") return hasPixels ? frames : 0;
      if (type === "IDAT") hasPixels = true;
      if (type === "acTL") frames = file.readUInt32BE(at + 8);
      at = end + 4;
    }
    return 0;
  },

  /** Segments, which may hold a whole thumbnail, are skipped by length. In the scan after them, FF D9 is the end. */
  jpeg(file) {
    for (let at = 2; at + 4 <= file.length; ) {
      if (file[at] !== 0xff || file[at + 1] === 0xff) at++;
      else if (file[at + 1] === 0xda) return Number(file.includes("ffd9", at, "hex"));
      else at += 2 + file.readUInt16BE(at + 2);
    }
    return 0;
  },

  /** It begins with its own length, and an extended header has a flag for animation. */
  webp(file) {
    if (8 + file.readUInt32LE(4) > file.length) return 0;
    return file.toString("latin1", 12, 16) === "VP8X" && file.readUInt8(20) & 0b10 ? 2 : 1;
  },

  /** Frames and extensions each have a head, and then runs of bytes that start with their length, down to one of 0. */
  gif(file) {
    const palette = (flags = 0) => (flags & 0x80 ? 3 * 2 ** ((flags & 7) + 1) : 0);
    let frames = 0;
    for (let at = 13 + palette(file[10]); at < file.length; at++) {
      if (file[at] === 0x3b) return frames;
      if (file[at] === 0x21) at += 2;
      else if (file[at] === 0x2c && at + 10 < file.length) {
        // A frame that is larger than the header says would get past the limit on pixels.
        const overhangs = (axis: number) =>
          file.readUInt16LE(at + 1 + axis) + file.readUInt16LE(at + 5 + axis) > file.readUInt16LE(6 + axis);
        if (overhangs(0) || overhangs(2)) break;
        frames++;
        at += 11 + palette(file[at + 9]);
      } else break;
      while (file[at]) at += 1 + file.readUInt8(at);
    }
    return 0;
  },
};
