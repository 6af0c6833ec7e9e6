import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { dpo, kto, sft } from "@agl/algo-sft";
import { Trainer } from "@agl/core";
import { onnxPolicy } from "@agl/policy-onnx";
import { recordedTasks } from "@agl/recording";
import { sqliteStore } from "@agl/store-sqlite";
import { parseImage } from "@agl/utils";
import { expect, test } from "vitest";
import { fixture, tinyModel } from "../packages/policy-onnx/test/support.js";
import { dataUrl, png } from "../packages/utils/test/pictures.js";
import { scriptedModel } from "./examples-support.js";
import { project } from "./support/agl.js";
import { assistant, jsonl, learn, record, user } from "./support/learn.js";
import { ask } from "./support/toy.js";

const [DARK, LIGHT] = [png(10), png(240)];
const said = (text) => ({ type: "text", text });
const shown = (url) => ({ type: "image_url", image_url: { url } });
const about = (part) => ({ messages: [user([said("See"), part, said("?")]), assistant("a")] });
const placed = (file) => ({ ...parseImage(file), at: 3 });

/** The images that the policy is given to encode, with their bytes. */
async function imagesSeen(root, algorithm, onEncode = () => {}) {
  const seen = [];
  const wrap = ({ encodeChat }) => ({
    encodeChat(chat, options) {
      if (options?.asSampled) seen.push(...chat.messages.flatMap(({ images = [] }) => images));
      onEncode();
      return encodeChat(chat, options);
    },
  });
  return { seen, ...(await learn(root, algorithm, { wrap })) };
}

test("every spelling of an image is the same image, and a path starts from its file", async () => {
  const input = (image_url) => [
    user([
      { type: "input_text", text: "See" },
      { type: "input_image", image_url },
    ]),
    assistant("a"),
  ];
  const result = {
    type: "content",
    value: [said("See"), { type: "image-data", data: DARK.toString("base64"), mediaType: "image/png" }],
  };
  const lines = [
    ...[dataUrl(DARK), "pictures/dark.png"].flatMap((url) => [
      about(shown(url)),
      about({ type: "image", image: url }),
      about({ type: "file", mediaType: "image/png", data: url }),
      {
        messages: [
          { role: "user", parts: [said("See"), { type: "file", mediaType: "image/png", url }] },
          assistant("a"),
        ],
      },
      { input: input(url) },
    ]),
    about({ type: "image", image: DARK.toString("base64") }),
    {
      messages: [
        user("?"),
        { role: "tool", content: [{ type: "tool-result", toolCallId: "c", output: result }] },
        assistant("a"),
      ],
    },
  ];
  const root = project({ "data/chats.jsonl": jsonl(...lines), "data/pictures/dark.png": DARK });
  const { seen, warnings } = await imagesSeen(root, sft({ from: "data/chats.jsonl" }));
  expect([seen, warnings]).toEqual([lines.map(() => placed(DARK)), []]);
});

test("a chat whose image is missing, damaged or a link is left out by name", async () => {
  const lines = ["dark.png", "gone.png", "cut.png", "https://example.com/a.png"].map((url) => about(shown(url)));
  const root = project({ "chats.jsonl": jsonl(...lines), "dark.png": DARK, "cut.png": DARK.subarray(0, 40) });
  const { seen, warnings } = await imagesSeen(root, sft({ from: "chats.jsonl" }));
  expect(seen).toEqual([placed(DARK)]);
  expect(warnings.join()).toMatch(
    /3 of 4.*\n.*line 2: .*gone.png.*\n.*line 3: .*cut.png is cut short.*\n.*line 4: .*fetches no URL/,
  );
});

test("a file is read again when its batch trains, and is left out if it has changed", async () => {
  const files = { "chats.jsonl": jsonl(about(shown("1.png")), about(shown("2.png"))), "1.png": DARK, "2.png": LIGHT };
  const root = project(files);
  const repaint = () => ["1.png", "2.png"].map((name) => writeFileSync(join(root, name), png(99)));
  const { seen, warnings } = await imagesSeen(root, sft({ from: "chats.jsonl", batchSize: 1 }), repaint);
  expect([seen.length, warnings]).toEqual([
    1,
    [expect.stringMatching(/^Step 2 .*\n.*has changed since the run began/)],
  ]);
});

test("a run's folder and a recording give their images' bytes back", async () => {
  const root = project();
  const store = sqliteStore(join(root, "earlier/store.sqlite"));
  const agent = (_, { llm }) => ask(llm, [said("See"), shown(dataUrl(DARK))]).then(() => 1);
  await new Trainer({ llm: await scriptedModel(() => "a"), store, val: [0] }).evaluate(agent, {
    out: join(root, "earlier"),
  });
  await store.close();
  await record(join(root, "traffic"), [[{ ...user("See"), images: [placed(LIGHT)] }, "a"]]);

  expect((await imagesSeen(root, sft({ from: "earlier" }))).seen).toEqual([placed(DARK)]);
  expect((await imagesSeen(root, sft({ from: "traffic" }))).seen).toEqual([placed(LIGHT)]);
  expect(await recordedTasks(join(root, "traffic"))).toEqual([
    { prompt: "See", messages: [user([said("See"), shown(dataUrl(LIGHT))])] },
  ]);
});

const ANSWERS = [
  ["dark.png", "a", "b"],
  ["light.png", "b", "a"],
];
const LINES = {
  sft: (prompt, right) => [{ prompt, completion: right }],
  kto: (prompt, right, wrong) =>
    [right, wrong].map((completion) => ({ prompt, completion, label: completion === right })),
  dpo: (prompt, chosen, rejected) => [{ prompt, chosen, rejected }],
};

test.each([sft, kto, dpo])("$name() teaches a tiny vision model to answer by the picture alone", async (method) => {
  const lines = ANSWERS.flatMap(([path, ...replies]) => LINES[method.name]([user([shown(path)])], ...replies));
  const root = project({ "data.jsonl": jsonl(...lines), "dark.png": DARK, "light.png": LIGHT });
  const { summary } = await learn(root, method({ from: "data.jsonl", steps: 12, learningRate: 0.01 }), {
    policy: onnxPolicy({ model: fixture("smolvlm/model") }),
    val: [0, 1],
    valEvery: 100,
    agent: async (index, { llm }) =>
      (await ask(llm, [shown(dataUrl([DARK, LIGHT][index]))], { structured_outputs: { choice: ["a", "b"] } })) ===
      ANSWERS[index][1],
  });
  expect(summary.before.mean).toBeLessThan(1);
  expect(summary.after.mean).toBe(1);
});

test("a model that reads only text says so", async () => {
  const root = project({ "chats.jsonl": jsonl(about(shown(dataUrl(DARK)))) });
  const policy = onnxPolicy({ model: tinyModel() });
  await expect(learn(root, sft({ from: "chats.jsonl" }), { policy })).rejects.toThrow(
    /could train on.*line 1: .*image/s,
  );
});
