import { readReward, type Span, type Triplet } from "@agl/types";
import { agentName, firstTokens, responseId } from "../attributes.js";
import { buildTree, preorder, repair, type SpanNode } from "./tree.js";

const OUTPUT = "agentlightning.operation.output";

/** Triplets from the spans that Agent Lightning's tracers put around a Python agent's model calls. */
export function treeTriplets(spans: readonly Span[], wanted: (agent: string | null) => boolean): Triplet[] {
  const root = buildTree(spans);
  repair(root);
  const nodes = [...preorder(root)];
  const calls = selectCalls(nodes, wanted);
  const rewards = matchRewards(nodes, calls);
  return [...calls].map((node) => ({ ...tokensOf(node), reward: rewards.get(node) ?? null, call: null }));
}

/** What a span inherits from its ancestors. */
interface Scope {
  agent: string | null;
  inReward: boolean;
  inCall: boolean;
}

function selectCalls(nodes: SpanNode[], wanted: (agent: string | null) => boolean): Set<SpanNode> {
  const calls = new Set<SpanNode>();
  const seen = new Set<string | null>();
  const scopeUnder = new Map<SpanNode | null, Scope>();
  for (const node of nodes) {
    const { agent, inReward, inCall } = scopeUnder.get(node.parent) ?? { agent: null, inReward: false, inCall: false };
    const id = responseId(node);
    // Two layers of instrumentation may each report one call. With no id to compare, nesting gives the second away.
    const repeated = id === null ? inCall : seen.has(id);
    if (node.name.includes("openai.chat.completion") && wanted(agent) && !inReward && !repeated) {
      calls.add(node);
      seen.add(id);
    }
    scopeUnder.set(node, {
      agent: agentName(node) ?? agent,
      inReward: inReward || computesReward(node),
      inCall: inCall || calls.has(node),
    });
  }
  return calls;
}

/** Calls under such a span are a judge's, and must not be trained on. */
function computesReward(node: SpanNode): boolean {
  const operation = node.name === "agentlightning.operation" && node.attributes["agentlightning.operation.name"];
  return operation === "agentlightning.reward" || readReward(node) !== null;
}

/** Each reward goes to the most recently started call that ended before it and has none yet. */
function matchRewards(nodes: SpanNode[], calls: Set<SpanNode>): Map<SpanNode, number> {
  const rewards = new Map<SpanNode, number>();
  const unrewarded: SpanNode[] = [];
  for (const node of nodes.filter(({ start }) => !Number.isNaN(start)).sort((a, b) => a.start - b.start)) {
    if (calls.has(node)) unrewarded.push(node);
    const reward = readReward(node);
    if (reward === null) continue;
    const index = unrewarded.findLastIndex((call) => call.end <= node.start);
    if (index >= 0) for (const call of unrewarded.splice(index, 1)) rewards.set(call, reward);
  }
  return rewards;
}

function tokensOf({ attributes }: SpanNode): Pick<Triplet, "prompt" | "response"> {
  return {
    prompt: firstTokens(attributes.prompt_token_ids, attributes[`${OUTPUT}.prompt_token_ids`]),
    response: firstTokens(
      attributes.response_token_ids,
      attributes[`${OUTPUT}.response_token_ids.0`],
      attributes[`${OUTPUT}.choices.0.token_ids`],
      attributes[`${OUTPUT}.choices.0.provider_specific_fields.token_ids`],
    ),
  };
}
