import { commonOptions } from "@agl/policy-core";
import { imageSizeSchema, loraSchema } from "@agl/policy-core/internal";
import { z } from "zod";

const serverSchema = z
  .url({ protocol: /^https?$/, error: "expected an http or https URL", abort: true })
  .refine((url) => !new URL(url).username && !new URL(url).password, "put the credentials in `apiKey`")
  .transform((url) => url.replace(/(\/v1)?\/*$/, ""));

const vllmSchema = z.strictObject({
  urls: z.array(serverSchema).min(1).describe("Servers of `model`, which this run alone may use."),
  apiKey: z.string().optional().describe("Unset, it is VLLM_API_KEY."),
  dir: z.string().min(1).optional().describe("Where new weights are left for them. Unset, the temporary folder."),
});

export const optionsSchema = z.strictObject({
  ...commonOptions,
  lora: z
    .union([loraSchema(z.string().min(1)), z.literal(false)])
    .optional()
    .describe("`false` trains every weight."),
  imageSize: imageSizeSchema.describe(
    "In pixels: an image's longer side, or for Qwen the root of its largest area. Unset, that of `from`, or else the model's.",
  ),
  device: z.enum(["auto", "cpu", "cuda"]).default("auto").describe("`auto` is CUDA if there is a GPU."),
  processes: z.int().min(1).max(64).optional().describe("On each node. Unset, one for each GPU, or one on the CPU."),
  precision: z.enum(["float32", "bfloat16"]).optional().describe("Of the arithmetic. Unset, bfloat16 on a GPU."),
  gradientCheckpointing: z.boolean().optional().describe("Recomputes activations. Unset, it is on for a GPU."),
  offload: z.boolean().default(false).describe("Keeps the learner's weights, gradients and optimizer on the host."),
  microBatchTokens: z.int().min(1).optional().describe("Tokens that a process trains at once, with padding."),
  vllm: vllmSchema.nullish().describe("Unset, the workers sample."),
  python: z.string().min(1).optional().describe("Unset, AGL_PYTHON, or else ./.venv's, or else `python3`."),
  nodes: z
    .array(z.array(z.string().min(1)))
    .min(1)
    .optional()
    .describe('For each machine, a command that runs the rest of its line there, such as ["ssh", "gpu1"].'),
  host: z.string().min(1).optional().describe("This machine's address as `nodes` see it. Unset, its host name."),
  timeoutSeconds: z
    .number()
    .positive()
    .max(86_400)
    .default(600)
    .describe("How long a worker or vLLM may owe an answer before it counts as hung."),
});

export type TorchPolicyOptions = z.input<typeof optionsSchema>;
export type Options = z.output<typeof optionsSchema>;
