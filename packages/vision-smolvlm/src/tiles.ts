// Cuts an image into the tower's square tiles, with the same pixels as transformers' processor.
import { range } from "@agl/gpu-core/internal";
import { AglError, failureOf } from "@agl/types";
import { sum } from "@agl/utils";
import sharp from "sharp";
import type { Settings } from "./settings.js";

interface Size {
  width: number;
  height: number;
}

/** Three bytes for each pixel, row by row. */
export interface Pixels extends Size {
  data: Uint8Array | Uint8ClampedArray;
}

/** Upright, on white, and with no colour profile applied, as Python's servers read it. */
export async function decode(file: Uint8Array): Promise<Pixels> {
  try {
    const image = sharp(file, { autoOrient: true, ignoreIcc: true }).flatten({ background: "white" });
    const { data, info } = await image.toColourspace("srgb").raw().toBuffer({ resolveWithObject: true });
    return { data, width: info.width, height: info.height };
  } catch (cause) {
    const problem = `An image cannot be decoded (${failureOf(cause).message.split("\n")[0]}).`;
    throw new AglError("AGL_INVALID_INPUT", `${problem} Save it again, and send the whole file.`, { cause });
  }
}

/** An image is scaled to `scaled`, and then stretched over a grid of tiles. One that fits in a tile has no grid. */
export function gridOf(size: Size, { images }: Settings): { scaled: Size; rows: number; columns: number } {
  const tile = images.max_image_size.longest_edge;
  const even = (side: number) => Math.max(1, side + (side % 2));
  const scaled = withLongerSide(size, images.size.longest_edge, even);
  const whole = (side: number) => Math.max(1, Math.ceil(side / tile)) * tile;
  const { width, height } = withLongerSide(scaled, whole(Math.max(scaled.width, scaled.height)), whole);
  const isCut = images.do_image_splitting && Math.max(width, height) > tile;
  return { scaled, rows: isCut ? height / tile : 0, columns: isCut ? width / tile : 0 };
}

function withLongerSide({ width, height }: Size, side: number, round: (shorter: number) => number): Size {
  const aspect = width / height;
  return width >= height
    ? { width: side, height: round(Math.floor(side / aspect)) }
    : { width: round(Math.floor(side * aspect)), height: side };
}

/** The grid's tiles row by row, and then the whole image. */
export function* tilesOf(image: Pixels, settings: Settings): Generator<Pixels> {
  const side = settings.images.max_image_size.longest_edge;
  const { scaled, rows, columns } = gridOf(image, settings);
  let whole = resize(image, scaled);
  if (rows > 0) whole = resize(whole, { width: columns * side, height: rows * side });
  for (let tile = 0; tile < rows * columns; tile++) {
    const [top, left] = [Math.floor(tile / columns) * side, (tile % columns) * side];
    const data = new Uint8ClampedArray(3 * side * side);
    for (let y = 0; y < side; y++) {
      const start = 3 * ((top + y) * whole.width + left);
      data.set(whole.data.subarray(start, start + 3 * side), 3 * y * side);
    }
    yield { data, width: side, height: side };
  }
  yield resize(whole, { width: side, height: side });
}

/**
 * torchvision's Lanczos filter, to the last bit: across and then down, in fixed point. A log-prob can move by 0.03 if
 * a few pixels round the other way, and by 0.2 under the filters of sharp and @huggingface/transformers.
 */
const resize = (image: Pixels, { width, height }: Size) => resizeAndFlip(resizeAndFlip(image, width), height);

const LOBES = 3;
const sinc = (x: number) => (x === 0 ? 1 : Math.sin(Math.PI * x) / (Math.PI * x));
const lanczos = (x: number) => (Math.abs(x) < LOBES ? sinc(x) * sinc(x / LOBES) : 0);

/** For each of `length` pixels, the first of the `width` that it is made from, and their weights. */
function filtersOf(width: number, length: number): { from: number; weights: number[] }[] {
  const step = width / length;
  // In shrinking, the filter widens, so that every pixel counts.
  const spread = Math.max(1, step);
  return range(length).map((x) => {
    const centre = (x + 0.5) * step;
    const from = Math.max(0, Math.round(centre - LOBES * spread));
    const to = Math.min(width, Math.round(centre + LOBES * spread));
    const weights = range(to - from).map((i) => lanczos((from + i + 0.5 - centre) / spread));
    const total = sum(weights);
    return { from, weights: weights.map((weight) => weight / total) };
  });
}

/** Gives each row `length` pixels, and makes it a column. */
function resizeAndFlip({ data, width, height }: Pixels, length: number): Pixels {
  const filters = filtersOf(width, length);
  // Weights are 16-bit integers, with as many binary places as the largest leaves room for.
  const largest = filters.reduce((most, { weights }) => weights.reduce((a, b) => Math.max(a, b), most), 0);
  const places = range(22).find((bits) => Math.round(largest * 2 ** (bits + 1)) >= 2 ** 15) ?? 22;
  const result = new Uint8ClampedArray(3 * length * height);
  for (const [x, { from, weights }] of filters.entries()) {
    const fixed = Int16Array.from(weights, (weight) => Math.sign(weight) * Math.round(Math.abs(weight) * 2 ** places));
    for (let y = 0; y < height; y++) {
      for (let channel = 0; channel < 3; channel++) {
        const first = 3 * (y * width + from) + channel;
        let total = 1 << (places - 1);
        for (let i = 0; i < fixed.length; i++) total += (fixed[i] as number) * (data[first + 3 * i] as number);
        result[3 * (x * height + y) + channel] = total >> places;
      }
    }
  }
  return { data: result, width: height, height: length };
}
