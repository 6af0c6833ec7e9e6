import type { Observation } from "@agl/types";

/** An observation in few tokens, which are what a step on a CPU costs. It lists no commands: SFT teaches their forms. */
export function shortPrompt({ text }: Observation): string {
  const [room = "", task] = text.split("Your task is to: ");
  if (task !== undefined) return `Places: ${placesIn(room)}.\nTask: ${task.trim()}`;
  return text
    .replace(/^You (arrive at|open the) [^.]*\. /, "")
    .replace(/^(On the [^,]*|The [^.]* is open\. In it), you see/, "You see")
    .replace(/\b(and )?a (?=\w+ \d)/g, "");
}

/** "a drawer 3, a drawer 2, a drawer 1, and a bed 1" becomes "drawer 1-3, bed 1". */
function placesIn(room: string): string {
  const highest = new Map<string, number>();
  for (const [, kind = "", number] of room.matchAll(/\ba (\w+) (\d+)/g)) {
    highest.set(kind, Math.max(highest.get(kind) ?? 0, Number(number)));
  }
  return [...highest].map(([kind, count]) => (count > 1 ? `${kind} 1-${count}` : `${kind} 1`)).join(", ");
}
