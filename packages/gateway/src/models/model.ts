import type { Call, Chat, ChatMessage, Sample, SampleRequest, Sampler, Sampling, Tokens } from "@agl/types";
import type { Visit } from "../sessions.js";

/** What an agent asks for, whichever API it speaks. */
export interface Query extends Pick<SampleRequest, "constraint" | "topLogprobs"> {
  input: Chat | string | Tokens;
  /** What the agent sent, when `input` is a rewrite of it. */
  original?: Query["input"];
  sampling: Sampling;
  agent: string | null;
  modelName?: string;
  stop?: string[];
  /** For a hosted model: the request as it came, or else those of its fields that a chat lacks, as OpenAI spells them. */
  native?: Record<string, unknown>;
  /** Told of the answer so far as it grows. Its text is always the start of the final one's. */
  onProgress?(partial: Answer): void;
}

export interface Answer extends Pick<Call, "prompt" | "sample" | "usage"> {
  reply: ChatMessage;
  /** "filtered" is a provider's content filter. */
  finish: Sample["finish"] | "filtered";
  /** A hosted model's answer as it came. */
  native?: Record<string, unknown>;
}

export interface Model {
  name: string;
  /** Names the weights of a model that is served. */
  checkpoint?: string;
  /** Unset for a hosted model. */
  sampler?: Sampler;
  /** Settles what will be asked apart from asking it, so that a call which then fails is still recorded in full. */
  prepare(query: Query, visit: Visit): Promise<Prepared>;
}

type Prepared = Pick<Call, "prompt" | "requestPrompt" | "sampling"> & { run(): Promise<Answer> };

export function isChat(input: Query["input"]): input is Chat {
  return typeof input === "object" && "messages" in input;
}

/** The same model, which samples at `temperature` when neither the request nor its rollout sets one. */
export function withTemperature(model: Model, temperature: number | undefined): Model {
  if (temperature === undefined) return model;
  const prepare: Model["prepare"] = (query, visit) => {
    const sampling = { ...query.sampling, temperature: query.sampling.temperature ?? temperature };
    return model.prepare({ ...query, sampling }, visit);
  };
  return { ...model, prepare };
}
