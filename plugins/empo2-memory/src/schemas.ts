import { addressSchema } from "@agl/utils/service";
import { z } from "zod";

export const COMMAND = "agl-empo2-memory";
export const MAX_SLOTS = 1_000_000;

export const rulesSchema = z.strictObject({
  capacity: z.int().min(1).default(1000).describe("Tips in a slot, past which the oldest goes. Unset, 1000."),
  threshold: z.number().min(-1).max(1).default(0.5).describe("The cosine that a key must exceed. Unset, 0.5."),
  limit: z.int().min(1).default(10).describe("The most tips that a search gives. Unset, 10."),
});
export type Rules = z.output<typeof rulesSchema>;

export const serverSchema = addressSchema.extend(rulesSchema.shape);

export const keySchema = z.array(z.number()).min(1).max(8192);
export const tipSchema = z.object({ key: keySchema, content: z.string().max(65_536), score: z.number() });

export const FORMAT = 1;

/** The tips of an episode share their key, so each key is stored once, and a tip has its index. */
export const slotSchema = z.object({
  name: z.string(),
  total: z.int().min(0),
  keys: z.array(z.string()),
  tips: z.array(tipSchema.extend({ key: z.int().min(0) })),
});
export type SavedSlot = z.output<typeof slotSchema>;

export const snapshotSchema = z.object({
  format: z.literal(FORMAT, `this release reads only format ${FORMAT}`),
  slots: z.array(slotSchema),
});
export type Snapshot = z.output<typeof snapshotSchema>;
