import { hash } from "node:crypto";
import type { Chat } from "@agl/types";

/**
 * The doors of each room. One leads on, and the others to a pit, so chance gets through once in 4⁸ = 65,536 tries.
 * Each name is one token, and no two rooms share one, so that learning a room does not bias the next.
 */
export const ROOMS = [
  ["red", "blue", "green", "black"],
  ["cat", "dog", "fish", "bird"],
  ["iron", "gold", "tin", "lead"],
  ["sun", "moon", "star", "rain"],
  ["milk", "bread", "rice", "egg"],
  ["car", "train", "boat", "bus"],
  ["head", "hand", "foot", "eye"],
  ["ring", "bell", "key", "book"],
];

export const SYSTEM = "Find the way out of the cave. Reply with one door.";
export const FALL = "You fall into a pit.";
export const EXIT = "You are out.";
export const TIP_PROMPT = "Write a tip.";

export const safe = (door: string) => `${door} is safe.`;

/** What a room shows: the door that led to it, and its own in the order of the layout. */
export function describeRoom(doors: string[], layout: number, entrance?: string): string {
  return `${entrance ? `${safe(entrance)} ` : ""}Doors: ${shuffled(doors, layout).join(" ")}`;
}

/** In the system message, the tips are a prefix that all of an episode's calls share, and are computed once. */
export function placeTips(chat: Chat, block: string): Chat {
  return { ...chat, messages: chat.messages.with(0, { role: "system", content: `${SYSTEM}\n${block}` }) };
}

/** An order that depends only on the label. */
export function shuffled<T>(items: T[], label: string | number): T[] {
  const rank = (item: T) => hash("sha256", `${label} ${item}`);
  return items.toSorted((a, b) => (rank(a) < rank(b) ? -1 : 1));
}
