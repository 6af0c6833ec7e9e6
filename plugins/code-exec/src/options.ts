import { isObject } from "@agl/types";
import { z } from "zod";
import type { Executor } from "./executor.js";
import { quickjsExecutor } from "./quickjs.js";

const toolSchema = z.strictObject({
  source: z.string().min(1).describe("Its definition, in the executor's language."),
  docs: z.string().min(1).optional().describe("What the model is shown in place of the source."),
});

export const optionsSchema = z.strictObject({
  executor: z
    .custom<Executor>(
      (value) => isObject(value) && typeof value.execute === "function" && typeof value.language === "string",
      "expected an executor, such as localExecutor()",
    )
    .default(() => quickjsExecutor()),
  promptColumn: z.string().min(1).default("prompt").describe("Holds the question, or a list of messages."),
  systemPrompt: z
    .string()
    .optional()
    .describe("Replaces the instructions and their example. Tools are listed after it."),
  tools: z.array(toolSchema).default([]).describe("Defined before each snippet."),
  toolsScript: z.string().min(1).optional().describe("A file that is shown whole, and run before each snippet."),
  parsingString: z.string().min(1).default("<code>").describe("Opens a snippet."),
  stopString: z.string().min(1).default("</code>").describe("Closes a snippet, and has it run."),
  maxExecutions: z.int().min(0).default(8).describe("Snippets in one rollout."),
  tokenBudget: z.int().min(1).default(1024).describe("For all of a rollout's replies and outputs together."),
  maxOutputLength: z.int().min(1).default(2000).describe("Characters. A longer output loses its middle."),
});
export type CodeAgentOptions = z.input<typeof optionsSchema>;
export type Options = z.output<typeof optionsSchema>;
