import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { ROOMS } from "../examples/empo2/cave/cave.js";
import { example, scoreWith } from "./examples-support.js";
import { inRepository } from "./support/agl.js";

test("the cave pays only for the whole route, which is the same in every layout", async () => {
  const config = await example("empo2");
  const [route, tries] = [[], new Map()];
  /** Keeps to the doors that it has been told are safe, and tries the next room's in turn. */
  function explorer(messages) {
    const room = (messages.length - 2) / 2;
    if (room > 0) [route[room - 1]] = messages.at(-1).content.split(" ");
    tries.set(room, (tries.get(room) ?? -1) + 1);
    return route[room] ?? ROOMS[room][tries.get(room) % 4];
  }
  const scores = [];
  while (scores.length < 35 && !scores.includes(1)) scores.push(await scoreWith(config, explorer, 1));
  expect(scores).toEqual([...Array(scores.length - 1).fill(0), 1]);
  route.push(ROOMS[7][tries.get(7) % 4]);
  expect(await scoreWith(config, explorer, 4)).toBe(1);
});

test("the cave's demonstrations favour no door", () => {
  const lines = readFileSync(inRepository("examples/empo2/cave/chats.jsonl"), "utf8").trim().split("\n");
  const replies = lines.flatMap((line) => JSON.parse(line).messages.map(({ content }) => content));
  for (const doors of ROOMS) {
    const counts = doors.map((door) => replies.filter((reply) => reply === door).length);
    expect(Math.min(...counts)).toBeGreaterThan(10);
    expect(Math.max(...counts) - Math.min(...counts)).toBeLessThanOrEqual(1);
  }
});
