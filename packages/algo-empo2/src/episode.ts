// A rollout as EMPO² reads it: the mode that it was launched in, the slot whose tips it shares, and its turns.
import { type Turn, turnsOf } from "@agl/adapter-triplet";
import {
  type Adapter,
  AglError,
  type Chat,
  type ChatMessage,
  type JsonObject,
  type Rollout,
  type RolloutResult,
  type Triplet,
} from "@agl/types";
import type { TipConfig } from "./options.js";

/** In the order of the metric `empo2/train_mode`. */
export const MODES = ["off-policy", "on-policy-with-tips", "on-policy"] as const;
export type Mode = (typeof MODES)[number];

/** For u uniform on [0, 1): tips with probability p, and given tips, off-policy with probability q. */
export function modeAt(u: number, { p, q }: { p: number; q: number }): Mode {
  if (u < p * q) return "off-policy";
  return u < p ? "on-policy-with-tips" : "on-policy";
}

/** A group's mode and slot travel as its rollouts' metadata. Validation has none, and so never meets the memory. */
export const label = (mode: Mode, slot: string): JsonObject => ({ "empo2.mode": mode, "empo2.slot": slot });

export function labelOf({ metadata }: Rollout): { mode: Mode; slot: string; withTips: boolean } {
  const mode = (metadata["empo2.mode"] ?? "on-policy") as Mode;
  return { mode, slot: String(metadata["empo2.slot"]), withTips: mode !== "on-policy" };
}

export function slotOf(task: unknown, config: Pick<TipConfig, "slot">): string {
  const slot = config.slot(task);
  if (typeof slot === "string" || Number.isFinite(slot)) return String(slot);
  const problem = `\`slot\` gave ${slot} for the task ${JSON.stringify(task).slice(0, 200)}.`;
  throw new AglError("AGL_INVALID_OPTION", `${problem} Give a string or a number.`);
}

/** A turn of a chat. Its `request` is without tips. */
export type Step = Turn & { request: Chat; reply: ChatMessage };

export type Episode = ReturnType<typeof labelOf> & { result: RolloutResult; steps: Step[] };

export function episodeOf(result: RolloutResult, adapter: Adapter<Triplet[]>): Episode {
  const steps = turnsOf(result, adapter).map((turn) => {
    const { request, reply } = turn.call;
    if (request && reply) return { ...turn, request, reply };
    const problem = "EMPO² puts tips in chats, and the agent called the model with plain text or token ids.";
    throw new AglError("AGL_UNSUPPORTED", `${problem} Use the chat API, or train with grpo().`);
  });
  return { ...labelOf(result.rollout), result, steps };
}
