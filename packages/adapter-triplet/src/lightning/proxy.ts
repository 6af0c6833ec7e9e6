import { isObject, readReward, type Span, type Triplet } from "@agl/types";
import { firstText, firstTokens } from "../attributes.js";

/** Triplets from the spans of Agent Lightning's own LLM proxy, which have no tree and no agent names. */
export function proxyTriplets(spans: readonly Span[]): Triplet[] {
  const triplets: Triplet[] = [];
  const unrewarded: { triplet: Triplet; sequenceId: number }[] = [];
  const seen = new Set<string | null>();
  const ordered = spans.toSorted((a, b) => a.sequenceId - b.sequenceId || (a.startTime ?? 0) - (b.startTime ?? 0));

  for (const span of ordered) {
    const reward = readReward(span);
    const index = reward === null ? -1 : unrewarded.findLastIndex((call) => call.sequenceId < span.sequenceId);
    if (index >= 0) for (const { triplet } of unrewarded.splice(index, 1)) triplet.reward = reward;

    const { prompt, response } = tokensOf(span);
    const id = firstText(span.attributes["gen_ai.response.id"], span.attributes["llm.hosted_vllm.id"]);
    if (prompt.length === 0 || response.length === 0 || (id !== null && seen.has(id))) continue;
    const triplet = { prompt, response, reward: null, call: null };
    seen.add(id);
    triplets.push(triplet);
    unrewarded.push({ triplet, sequenceId: span.sequenceId });
  }
  return triplets;
}

function tokensOf({ name, attributes }: Span): Pick<Triplet, "prompt" | "response"> {
  const read = (key: string) => fromPython(attributes[key]);
  if (name === "litellm_request") {
    return { prompt: firstTokens(read("prompt_token_ids")), response: firstTokens(read("response_token_ids")) };
  }
  if (name !== "raw_gen_ai_request") return { prompt: [], response: [] };
  const [row, choice] = [read("llm.hosted_vllm.response_token_ids"), read("llm.hosted_vllm.choices")].map((list) =>
    Array.isArray(list) ? (list[0] as unknown) : undefined,
  );
  return {
    prompt: firstTokens(read("llm.hosted_vllm.prompt_token_ids")),
    response: firstTokens(row, isObject(choice) && choice.token_ids),
  };
}

const PYTHON_TOKEN = /'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*"|True|False|None/g;
const KEYWORDS: Record<string, string> = { True: "true", False: "false", None: "null" };

/** The proxy stores lists as Python prints them. Escapes in strings stay as written: only keys and numbers are read. */
function fromPython(value: unknown): unknown {
  if (typeof value !== "string") return value;
  try {
    return JSON.parse(value.replace(PYTHON_TOKEN, (token) => KEYWORDS[token] ?? JSON.stringify(token.slice(1, -1))));
  } catch {
    return undefined;
  }
}
