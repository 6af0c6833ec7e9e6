// Reads the sizes of the tower and of its images from a model's files, and writes them for an export.
import { join } from "node:path";
import type { Source } from "@agl/policy-core";
import { readImageProcessor, readJson, writeJson } from "@agl/policy-core/internal";
import { AglError, parseOptions } from "@agl/types";
import { z } from "zod";

const [IMAGE_PROCESSOR, PROCESSOR] = ["preprocessor_config.json", "processor_config.json"];
const LANCZOS = 1;

const count = z.int().positive();
const on = z.literal(true).optional();
const edge = z.object({ longest_edge: count });
const channels = z.array(z.number()).length(3).default([0.5, 0.5, 0.5]);

/** The defaults are those of transformers, which leaves them out of a file. */
const configSchema = z.object({
  image_token_id: count,
  scale_factor: count.default(2),
  vision_config: z.object({
    hidden_size: count.default(1152),
    intermediate_size: count.default(3072),
    num_hidden_layers: count.default(12),
    num_attention_heads: count.default(16),
    image_size: count.default(224),
    patch_size: count.default(32),
    layer_norm_eps: z.number().default(1e-6),
    hidden_act: z.literal("gelu_pytorch_tanh").optional(),
  }),
});

const imageProcessorSchema = z.looseObject({
  size: edge,
  max_image_size: edge,
  do_image_splitting: z.boolean().default(true),
  image_mean: channels,
  image_std: channels,
  rescale_factor: z.number().default(1 / 255),
  resample: z.literal(LANCZOS).optional(),
  do_resize: on,
  do_rescale: on,
  do_normalize: on,
});

export type Settings = z.output<typeof configSchema> & {
  images: z.output<typeof imageProcessorSchema>;
  /** How many positions of a prompt a tile fills. */
  tilePositions: number;
  /** About what the tower takes in memory. */
  bytes: number;
};

/** An `imageSize` below the model's tile makes the tile smaller too. Unset, it is what the adapter in `from` saw. */
export async function readSettings(
  { dir, fetch }: Source,
  { imageSize, from }: { imageSize?: number; from?: string },
): Promise<Settings> {
  const remedy = "Use torchPolicy() for this model.";
  const config = await readJson(join(dir, "config.json"), configSchema, remedy);
  await Promise.all([IMAGE_PROCESSOR, PROCESSOR].map(fetch));
  const parse = (folder: string, json: unknown) =>
    parseOptions(`The image processor in ${folder}`, imageProcessorSchema, json);
  const own = parse(dir, await readImageProcessor(dir));
  const trained = from ? parse(from, (await readImageProcessor(from)) ?? own) : own;

  const { hidden_size: width, intermediate_size, num_hidden_layers, image_size, patch_size } = config.vision_config;
  const size = imageSize ?? trained.size.longest_edge;
  const tile = Math.min(size, own.max_image_size.longest_edge);
  const positionSide = patch_size * config.scale_factor;
  if (tile % positionSide !== 0 || image_size % tile !== 0) {
    const smaller = [8, 4, 2].map((parts) => image_size / parts).filter((side) => side % positionSide === 0);
    const problem = `This model cannot read images of ${tile} pixels.`;
    throw new AglError(
      "AGL_INVALID_OPTION",
      `${problem} Set \`imageSize\` to ${[...smaller, image_size].join(", ")} or more.`,
    );
  }
  return {
    ...config,
    images: { ...own, size: { longest_edge: size }, max_image_size: { longest_edge: tile } },
    tilePositions: (tile / positionSide) ** 2,
    bytes: 4 * num_hidden_layers * width * (4 * width + 2 * intermediate_size),
  };
}

/** Whatever opens a checkpoint or an export must cut images as training did. */
export async function writeProcessor({ images, tilePositions }: Settings, dir: string): Promise<void> {
  await writeJson(join(dir, IMAGE_PROCESSOR), images);
  await writeJson(join(dir, PROCESSOR), { processor_class: "Idefics3Processor", image_seq_len: tilePositions });
}
