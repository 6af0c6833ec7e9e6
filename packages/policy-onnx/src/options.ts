import { DEVICE_NAMES } from "@agl/gpu-core";
import { commonOptions, loraSchema } from "@agl/policy-core";
import { z } from "zod";
import { PROJECTIONS } from "./families/family.js";

export const optionsSchema = z.strictObject({
  ...commonOptions,
  lora: loraSchema(z.enum(PROJECTIONS)).optional(),
  device: z
    .enum([...DEVICE_NAMES, "auto"])
    .default("cpu")
    .describe("`auto` is CUDA if that works here, else the CPU."),
  samplerPrecision: z
    .enum(["float32", "int8"])
    .default("float32")
    .describe("`int8` samples faster, from a rounded copy of the frozen weights. Learning is always in float32."),
  microBatchTokens: z.int().min(1).optional().describe("Distinct tokens trained at once. Unset, memory decides."),
});

export type OnnxPolicyOptions = z.input<typeof optionsSchema>;
export type Options = z.output<typeof optionsSchema>;
