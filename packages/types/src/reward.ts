import type { Metrics } from "./common.js";
import { isObject } from "./json.js";
import type { AttemptRef } from "./rollout.js";
import { type Attributes, createSpan, type NewSpan } from "./span.js";

// Rewards are stored under Agent Lightning's names, so that each framework reads the other's.
const NAME = "agentlightning.annotation";
const PREFIX = "agentlightning.reward";

/** `parts` and `reason` explain the value; they are logged and never trained on. */
export function rewardSpan(ref: AttemptRef, value: number, detail: { parts?: Metrics; reason?: string } = {}): NewSpan {
  const attributes: Attributes = detail.reason === undefined ? {} : { "agl.reward.reason": detail.reason };
  for (const [index, [name, part]] of [["primary", value] as const, ...Object.entries(detail.parts ?? {})].entries()) {
    attributes[`${PREFIX}.${index}.name`] = name;
    attributes[`${PREFIX}.${index}.value`] = part;
  }
  return createSpan(ref, NAME, attributes);
}

/** The reward that a span carries, in any of the three spellings that Agent Lightning has used. Zero is a reward. */
export function readReward({ name, attributes }: Pick<NewSpan, "name" | "attributes">): number | null {
  const spellings = [
    attributes[`${PREFIX}.0.value`],
    agentOpsReward(attributes["agentops.task.output"]),
    agentOpsReward(attributes["agentops.entity.output"]),
    name === NAME ? attributes.reward : undefined,
  ];
  return spellings.find((value) => typeof value === "number") ?? null;
}

export function readRewardParts({ attributes }: Pick<NewSpan, "attributes">): Metrics {
  const parts: [string, number][] = [];
  for (let index = 1; `${PREFIX}.${index}.name` in attributes; index++) {
    parts.push([String(attributes[`${PREFIX}.${index}.name`]), Number(attributes[`${PREFIX}.${index}.value`])]);
  }
  return Object.fromEntries(parts);
}

function agentOpsReward(output: unknown): unknown {
  if (typeof output !== "string") return undefined;
  try {
    const parsed: unknown = JSON.parse(output);
    return isObject(parsed) && parsed.type === "reward" ? parsed.value : undefined;
  } catch {
    return undefined; // Most outputs are ordinary text.
  }
}
