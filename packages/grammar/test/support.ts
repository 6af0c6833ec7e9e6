import { allows, createMatchers, replyGrammar } from "../src/index.js";

const END = 0;
const WORDS = [
  '{"',
  '":',
  '": "',
  '",',
  '"}',
  "}}",
  "<tool",
  "_call>",
  ">\n",
  "true",
  "null",
  "10",
  "00",
  "é",
  "日",
  "本",
  "😀",
];
/** These end raw text, and chance would not spell them. */
const MARKS = ["</parameter>", "</arg_value>", '<|"|>', "<escape>"];
/** Every ASCII character, both halves of an é, and some longer tokens that cross the parts of a grammar. */
const bytes = [
  ...Array.from({ length: 128 }, (_, code) => Uint8Array.of(code)),
  ...[0xc3, 0xa9].map((byte) => Uint8Array.of(byte)),
  ...[...WORDS, ...MARKS].map((word) => Buffer.from(word)),
];
export const start = createMatchers(() => ({ tokenBytes: () => bytes, endTokens: [END] }));
const CLOSERS = [END, ...Buffer.from('"]}@.'), ...[...bytes.keys()].slice(-MARKS.length)];

/** A reply of random allowed tokens, or undefined if it did not end. It leans more and more to those that close. */
export async function randomReply(grammar, random) {
  const matcher = await start(grammar);
  const tokens = [];
  const pick = (some) => some[Math.floor(random() * some.length)];
  while (tokens.length < 600 && tokens.at(-1) !== END) {
    const set = await matcher.allowed();
    const [all, closers] = [[...bytes.keys()], CLOSERS].map((some) => some.filter((token) => allows(set, token)));
    tokens.push(closers.length > 0 && random() < Math.min(0.7, 0.1 + tokens.length / 200) ? pick(closers) : pick(all));
    if (!matcher.accept(tokens.at(-1))) throw new Error("An allowed token was not accepted.");
  }
  matcher.close();
  return tokens.pop() === END ? Buffer.concat(tokens.map((token) => bytes[token])).toString() : undefined;
}

/** Whether a model could write `text` and then end. */
export async function canWrite(request, text, syntax) {
  const matcher = await start(replyGrammar(request, syntax));
  const tokens = [...text].map((char) => bytes.findIndex((own) => Buffer.from(char).equals(own)));
  const fits = [...tokens, END].every((token) => matcher.accept(token));
  matcher.close();
  return fits;
}
