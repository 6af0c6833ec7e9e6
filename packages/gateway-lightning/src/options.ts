import { isObject, type Logger } from "@agl/types";
import { z } from "zod";

export const optionsSchema = z.strictObject({
  host: z.string().default("127.0.0.1"),
  port: z.int().min(0).max(65_535).default(0).describe("0 takes any free port."),
  token: z.string().min(1).optional().describe("The trainer's `agl_key`. It is needed to listen beyond loopback."),
  publicUrl: z
    .url({ protocol: /^https?$/, error: "expected an http or https URL" })
    .optional()
    .describe("Where runners reach the gateway, when that is not the address that it listens on."),
  model: z.string().min(1).optional().describe("The registered model that answers. Unset, the only one."),
  trainTemperature: z.number().min(0).default(1),
  valTemperature: z.number().min(0).default(0.7),
  logprobs: z.boolean().default(true).describe("Whether training calls ask for log-probs."),
  routedExperts: z.boolean().default(false).describe("Whether training calls ask which experts each token went to."),
  refuseWhenPaused: z.boolean().default(false).describe("Answers 429 at /proxy, in place of holding the request."),
  log: z.custom<Logger>(isObject, "expected a logger").default(() => console),
});

export type LightningGatewayOptions = z.input<typeof optionsSchema>;
export type Options = z.output<typeof optionsSchema>;
