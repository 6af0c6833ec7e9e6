import { addressSchema } from "@agl/utils/service";
import { z } from "zod";

export const COMMAND = "agl-empo2-embedding";

/** Word pieces that the model reads of a text, its two markers included. */
export const MAX_PIECES = 256;
/** Far more than those pieces span, so that a huge text is cut before it costs any time. */
export const MAX_CHARACTERS = 32 * MAX_PIECES;
/** In one request. */
export const MAX_TEXTS = 64;

export const modelSchema = z.strictObject({
  model: z
    .string()
    .min(1)
    .default("Xenova/all-MiniLM-L6-v2")
    .describe("An ONNX sentence encoder on the Hugging Face hub, or a folder. Unset, Xenova/all-MiniLM-L6-v2."),
});

export const serverSchema = addressSchema.extend(modelSchema.shape);
