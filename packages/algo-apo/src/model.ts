import { AglError, type AlgorithmInputs, failureOf } from "@agl/types";
import { hideKnown } from "@agl/types/internal";
import OpenAI from "openai";
import type { Config } from "./options.js";

const RETRIES = 5;
const QUOTED_LENGTH = 300;

/** Resolves to the model's reply, or to "" if that was cut off. */
export type Ask = (
  model: string | undefined,
  instructions: string,
  input: object,
  signal: AbortSignal,
) => Promise<string>;

/** The model that criticises and rewrites. Its retries obey `Retry-After`, and no error holds its key. */
export function connect(inputs: AlgorithmInputs, { llm = inputs.llm, diversityTemperature: temperature }: Config): Ask {
  if (!llm) {
    const remedy = "Set `llm: { baseURL, apiKey, model }`, in the config or in apo().";
    throw new AglError("AGL_INVALID_OPTION", `apo(): there is no model to rewrite the prompt. ${remedy}`);
  }
  const { baseURL, apiKey } = llm;
  // Anything left unset would be read from OPENAI_* variables, which may belong to another endpoint.
  const client = new OpenAI({
    baseURL,
    apiKey: apiKey || "none",
    organization: null,
    project: null,
    maxRetries: RETRIES,
  });

  return async (model = llm.model, instructions, input, signal) => {
    // As JSON in a message of its own, nothing that an agent wrote can pass for an instruction.
    const messages = [
      { role: "system" as const, content: instructions },
      { role: "user" as const, content: JSON.stringify(input) },
    ];
    try {
      const [choice] = (await client.chat.completions.create({ model, messages, temperature }, { signal })).choices;
      return choice?.finish_reason === "length" ? "" : (choice?.message.content?.trim() ?? "");
    } catch (error) {
      signal.throwIfAborted();
      const said = hideKnown(failureOf(error).message, { apiKey }).slice(0, QUOTED_LENGTH);
      const problem = `apo(): ${model} at ${new URL(baseURL).origin} gave no answer (${said}).`;
      throw new AglError("AGL_UPSTREAM", `${problem} Check its \`baseURL\`, \`apiKey\`, \`model\` and quota.`);
    }
  };
}
