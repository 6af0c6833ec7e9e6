// Writes chats.jsonl, the warm start's demonstrations. Run it with `npx jiti generate.ts`.
// Each is a walk through a made-up cave. The doors of a room take turns at being chosen, so none is favoured.
import { writeFileSync } from "node:fs";
import { tipBlock } from "@agl/algo-empo2";
import type { Chat } from "@agl/types";
import { describeRoom, EXIT, FALL, placeTips, ROOMS, SYSTEM, safe, shuffled, TIP_PROMPT } from "./cave.js";

const DEMONSTRATIONS = 160;

const turns = new Map<string[], number>();
function nextDoor(doors: string[]): string {
  const turn = turns.get(doors) ?? 0;
  turns.set(doors, turn + 1);
  return doors[turn % doors.length] as string;
}

const pick = <T>(items: T[], label: string) => shuffled(items, label)[0] as T;
const oneIn = (count: number, label: string) => pick([...Array(count).keys()], label) === 0;

function demonstrate(n: number): Chat {
  const rooms = shuffled(ROOMS, `rooms ${n}`);
  const walk = rooms.slice(0, pick([1, 2, 3, 4, 5, 6], `length ${n}`)).map(nextDoor);
  const getsOut = walk.length > 3 && oneIn(4, `exit ${n}`);
  const passed = getsOut ? walk : walk.slice(0, -1);

  const chat: Chat = { messages: [{ role: "system", content: SYSTEM }] };
  const exchange = (question: string, reply: string) =>
    chat.messages.push({ role: "user", content: question }, { role: "assistant", content: reply });
  for (const [room, door] of walk.entries()) exchange(describeRoom(rooms[room] ?? [], n, walk[room - 1]), door);
  exchange(`${getsOut ? EXIT : FALL}\n\n${TIP_PROMPT}`, safe(passed.at(-1) ?? "nothing"));
  if (oneIn(5, `untipped ${n}`)) return chat;

  // Most of the doors that the walk passes were tipped, and so are some in rooms that it never reaches.
  const followed = passed.filter((door) => !oneIn(8, `guess ${n} ${door}`));
  const unreached = rooms.slice(walk.length, walk.length + 2).map((doors) => pick(doors, `unreached ${n}`));
  const tips = [...followed, ...unreached, ...(oneIn(2, `nothing ${n}`) ? ["nothing"] : [])];
  return placeTips(chat, tipBlock(shuffled(tips, `tips ${n}`).map(safe)));
}

const chats = Array.from({ length: DEMONSTRATIONS }, (_, n) => `${JSON.stringify(demonstrate(n))}\n`);
writeFileSync(new URL("chats.jsonl", import.meta.url), chats.join(""));
