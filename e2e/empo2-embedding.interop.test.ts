import { execFileSync } from "node:child_process";
import { launchEmbedder, localEmbedder } from "@agl/empo2-embedding";
import { dot, unit } from "@agl/utils";
import { expect, onTestFinished, test } from "vitest";
import { python } from "./support/needs.js";

const WORDS = ["stove", "metal", "pot", "water"];
const TEXTS = [
  "You move to the kitchen.",
  "",
  "  \n\t ",
  "Café déjà vu, naïve ÅNGSTRÖM; 你好，世界 🙂 Привет",
  "[CLS] [SEP] [PAD] <tip> <|im_end|>",
  'user: look around assistant: open_door({"to": "hallway"}) user: The door is now open.',
  "x".repeat(300),
  // Around the limit of 256 word pieces, and far past it.
  ...[253, 254, 255, 5000].map((count) => Array.from({ length: count }, (_, n) => WORDS[n % 4]).join(" ")),
];
const cosine = (a, b) => dot(unit(a), unit(b));

const PYTHON = python("AGL_TEST_PYTHON", "sentence_transformers");
const REFERENCE = `
import json, sys
from sentence_transformers import SentenceTransformer
model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
print(json.dumps(model.encode(json.load(sys.stdin)).tolist()))`;

test.skipIf(!PYTHON)("embeddings are those of sentence-transformers, alone or in a batch", async () => {
  const expected = JSON.parse(
    String(execFileSync(PYTHON, ["-c", REFERENCE], { input: JSON.stringify(TEXTS), stdio: "pipe" })),
  );
  const [batched, single] = [localEmbedder(), localEmbedder()];
  const cosines = (await batched.embed(TEXTS)).map((key, index) => cosine(key, expected[index]));
  for (const [index, text] of TEXTS.entries()) cosines.push(cosine((await single.embed([text]))[0], expected[index]));
  await Promise.all([batched.close(), single.close()]);
  console.log(`The least cosine is ${Math.min(...cosines)}.`);
  expect(Math.min(...cosines)).toBeGreaterThan(0.99999);
});

test("a launched server gives the same, to our client and on Agent Lightning's route", async () => {
  const [server, local] = [await launchEmbedder(), localEmbedder()];
  onTestFinished(() => Promise.all([server.close(), local.close()]));
  const texts = [...TEXTS, ...Array.from({ length: 70 }, (_, n) => `room ${n}`), "huge ".repeat(1e6)];
  const [served, expected] = [await server.embed(texts), await local.embed(texts)];
  expect(served.map((key, index) => cosine(key, expected[index]))).toEqual(texts.map(() => expect.closeTo(1, 5)));
  expect(Math.hypot(...served[0])).toBeCloseTo(1, 5);
  for (const body of [JSON.stringify({ text: TEXTS[0] }), TEXTS[0]]) {
    expect(await (await fetch(`${server.url}/key_cal/`, { method: "POST", body })).json()).toEqual({ key: served[0] });
  }
});
