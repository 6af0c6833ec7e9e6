// Writes chats.jsonl, train.jsonl and val.jsonl. Run it with `npx jiti generate.ts`.
import { writeFileSync } from "node:fs";
import { type Note, system, tools } from "./tools.js";

type Wordings = [tool: string, text: string][];

/** These name the action outright. */
const ORDERS: Wordings = [
  ["add_stock", "Add # @."],
  ["remove_stock", "Remove # @."],
  ["check_stock", "Check the @."],
];

/** These only say what happened. The demonstrations have the first three, and the tasks have all. */
const EVENTS: Wordings = [
  ["add_stock", "A delivery of # @ came in."],
  ["remove_stock", "We sold # @ today."],
  ["check_stock", "How many @ do we have?"],
  ["add_stock", "The supplier brought us # @."],
  ["remove_stock", "A customer bought # @."],
  ["check_stock", "Are we out of @?"],
  ["add_stock", "A customer returned # @."],
  ["remove_stock", "Someone stole # @."],
  ["add_stock", "I found # more @ in the cellar."],
  ["remove_stock", "I had to throw away # @."],
  ["check_stock", "Tell me if any @ are left."],
  ["remove_stock", "The flood ruined # @."],
  ["add_stock", "We received # new @."],
];

const SEEN =
  "apples pencils stamps eggs cups nails cards candles hats towels plates brushes socks lamps pears maps ropes";
const UNSEEN = "lemons buttons spoons gloves bottles kites onions";

/** The lengths of the lists share no factor, so no note comes up twice. */
function notes(count: number, wordings: Wordings, words: string): Note[] {
  const items = words.split(" ");
  return Array.from({ length: count }, (_, n) => {
    const [tool, text] = wordings[n % wordings.length] as Wordings[number];
    const [item, amount] = [items[n % items.length] as string, 2 + ((n * 31) % 47)];
    const args = text.includes("#") ? { item, count: amount } : { item };
    return { note: text.replace("#", String(amount)).replace("@", item), tool, args };
  });
}

function demonstrate({ note, tool, args }: Note) {
  const call = { id: "call_1", type: "function", function: { name: tool, arguments: JSON.stringify(args) } };
  const reply = { role: "assistant", content: null, tool_calls: [call] };
  return { messages: [system, { role: "user", content: note }, reply], tools };
}

function write(name: string, rows: object[]): void {
  writeFileSync(new URL(name, import.meta.url), rows.map((row) => `${JSON.stringify(row)}\n`).join(""));
}

write("chats.jsonl", notes(102, [...ORDERS, ...EVENTS.slice(0, 3)], SEEN).map(demonstrate));
write("train.jsonl", notes(221, EVENTS, SEEN));
write("val.jsonl", notes(91, EVENTS, UNSEEN));
