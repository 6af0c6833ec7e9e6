// Images from a task file to the loss, through each part that handles them.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { distill } from "@agl/algo-grpo";
import { Runner } from "@agl/core";
import { onnxPolicy } from "@agl/policy-onnx";
import { judge } from "@agl/reward-judge";
import { httpStore, serveStore } from "@agl/store-http";
import { memoryStore } from "@agl/store-memory";
import { sqliteStore } from "@agl/store-sqlite";
import { parseImage } from "@agl/utils";
import { listen } from "@agl/utils/http";
import { expect, onTestFinished, test } from "vitest";
import { setUp as gatewayOf } from "../packages/gateway/test/harness.js";
import { RELEASES, restore } from "./release/formats/fixtures.js";
import { project } from "./support/agl.js";
import { dataUrl, imagePart, looker, PICTURES, png, SEEING, SEEING_FILES } from "./support/seeing.js";
import { fixture } from "./support/tiny-run.js";
import { ask } from "./support/toy.js";
import { altered, oneGroup, setUp } from "./support/trainer.js";

const [DARK, LIGHT] = [parseImage(PICTURES.dark), parseImage(PICTURES.light)];

function opened(store) {
  onTestFinished(() => store.close());
  return store;
}

/** Every rollout and span, as they are stored. */
async function recordsOf(store) {
  const { items } = await store.listRollouts();
  return JSON.stringify([items, await Promise.all(items.map(({ id }) => store.listStoredSpans(id)))]);
}

/** Like a real policy, it scores only images that it has been given. */
const forgetful = () =>
  altered(({ encodeChat, logprobs, forwardBackward }) => {
    const known = new Set();
    const checked =
      (score) =>
      (rows, ...rest) => {
        expect(rows.flatMap(({ prompt }) => prompt).filter((id) => id > 255 && !known.has(id))).toEqual([]);
        return score(rows, ...rest);
      };
    return {
      async encodeChat(chat) {
        expect(chat.messages.flatMap(({ images = [] }) => images).every(({ data }) => data)).toBe(true);
        const ids = await encodeChat(chat);
        for (const id of ids) known.add(id);
        return ids;
      },
      logprobs: checked(logprobs),
      forwardBackward: checked(forwardBackward),
    };
  });

test("a runner that has no files trains a model to tell pictures apart, and no record copies them", async () => {
  const store = opened(memoryStore());
  const server = opened(await serveStore(store));
  const stop = new AbortController();
  const running = new Runner({ agent: looker, store: opened(httpStore(server.url)), quiet: true }).run(stop);
  const { fit } = setUp({ ...SEEING, store, concurrency: 0, steps: 4 });
  const { after } = await fit({ root: project(SEEING_FILES) }).finally(() => stop.abort());
  await running;

  expect(after.mean).toBe(1);
  const records = await recordsOf(store);
  expect([records.includes(`agl-image:${DARK.hash}`), records.includes(DARK.data)]).toEqual([true, false]);
  expect(await store.getImages([DARK.hash, LIGHT.hash])).toEqual([DARK, LIGHT]);
});

test("a run's images go as its rollouts are pruned", async () => {
  const store = opened(memoryStore());
  const agent = (_, { llm, rollout }) =>
    ask(llm, [imagePart(dataUrl(png(rollout.metadata["agl.step"])))]).then(() => 1);
  await setUp({ agent, store, val: undefined, steps: 3, keepRollouts: 16 }).fit();
  const images = [0, 1, 2].map((step) => parseImage(png(step)));
  expect(await store.getImages(images.map(({ hash }) => hash))).toEqual(images.slice(2));
});

test("a run knows its tasks by their pictures, wherever the files are", async () => {
  const out = join(project(), "run");
  const fit = (root) => setUp({ ...SEEING, steps: 1 }).fit({ root, out, resume: true });
  await fit(project(SEEING_FILES));
  const moved = project(SEEING_FILES);
  await fit(moved);
  writeFileSync(join(moved, "data/pictures/dark.png"), png(1));
  await expect(fit(moved)).rejects.toThrow("The run began with val of 4 tasks");
});

test("a resumed run shows its new policy the pictures of the step that was cut short", async () => {
  const [root, store] = [project(SEEING_FILES), opened(memoryStore())];
  const fit = (policy) =>
    setUp({ ...SEEING, store, policy, val: undefined, steps: 2, saveEvery: 1 }).fit({
      root,
      out: join(root, "run"),
      resume: true,
    });
  let updates = 0;
  const failing = altered(({ optimStep }) => ({
    optimStep: (options) => (++updates === 2 ? Promise.reject(new Error("The power went.")) : optimStep(options)),
  }));
  await expect(fit(failing)).rejects.toThrow("The power went.");
  await expect(fit(forgetful())).resolves.toMatchObject({ steps: 2 });
});

test("a teacher is shown the pictures that it scores replies to", async () => {
  const algorithm = distill({ teacher: forgetful(), steps: 1, tasksPerStep: 2, groupSize: 2 });
  const { fit, lines } = setUp({ ...SEEING, algorithm });
  await fit({ root: project(SEEING_FILES) });
  expect(lines[1]).toMatchObject({ "distill/kl": expect.closeTo(0), "train/failed": 0 });
});

test.each([
  [true, [DARK, LIGHT]],
  [false, []],
])(
  "with showImages: %s, a judge sees each picture of the task and of the calls once, or none",
  async (showImages, images) => {
    const requests = [];
    const server = await listen(async (request) => {
      const { messages } = await request.json();
      requests.push(messages);
      const scores = JSON.parse(messages[1].content).attempts.map(({ id }) => ({ id, score: 1, reason: "Fine." }));
      return Response.json({ choices: [{ message: { content: JSON.stringify({ scores }) } }] });
    }, {});
    opened(server);
    const { rewards } = await oneGroup({
      train: [{ picture: dataUrl(PICTURES.dark) }],
      agent: ({ picture }, { llm }) =>
        ask(llm, [imagePart(picture), imagePart(dataUrl(PICTURES.light))]).then(() => null),
      rewards: { fine: judge({ rubric: "Fine.", llm: { baseURL: server.url, model: "m" }, showImages }) },
    });
    expect(rewards).toEqual([1, 1]);
    const [[, document, gallery]] = requests;
    expect(document.content).toContain(`[image ${LIGHT.hash.slice(0, 8)}, 64×48]`);
    expect(document.content).not.toContain("base64");
    const shown = gallery?.content.flatMap(({ image_url }) => (image_url ? parseImage(image_url.url) : []));
    expect(shown ?? []).toEqual(images);
  },
);

test("a traced step names the pictures that it was given, and does not copy them", async () => {
  const picture = dataUrl(PICTURES.dark);
  const attributes = { picture, block: { data: DARK.data }, json: JSON.stringify([picture]), text: "/9j/not/one" };
  const agent = (_, { tracer }) => tracer.span("crop", async () => 1, { attributes });
  const { results } = await oneGroup({ agent }, 1);
  const name = `agl-image:${DARK.hash}`;
  expect(results[0].spans.find((span) => span.name === "crop").attributes).toMatchObject({
    picture: name,
    "block.data": name,
    json: `["${name}"]`,
    text: "/9j/not/one",
  });
});

test.each(RELEASES)("a store of release %s takes images as it is", async (release) => {
  const store = opened(sqliteStore(join(restore(release), "empo2", "store.sqlite")));
  const [{ id }] = (await store.listRollouts()).items;
  await store.putImages(id, [DARK]);
  expect(await store.getImages([DARK.hash])).toEqual([DARK]);
  await store.deleteRollouts([id]);
  expect(await store.getImages([DARK.hash])).toEqual([]);
});

test("an agent that sends a path is told of `images`", async () => {
  const { trainer } = setUp({ ...SEEING, images: [] });
  const { problem } = await trainer.dev(looker, { root: project(SEEING_FILES), limit: 1, quiet: true });
  expect(problem).toContain("list that key in `images`");
});

test("a picture whose fault only the model's decoder finds gets a 400, and stores nothing", async () => {
  const plugin = onnxPolicy({ model: fixture("smolvlm/model"), imageSize: 16 });
  const log = { debug() {}, info() {}, warn() {}, error() {} };
  const { post, calls, store } = await gatewayOf({ model: opened(await plugin.open({ seed: 0, log, root: "." })) });
  const show = (file) =>
    post("/chat/completions", { max_tokens: 1, messages: [{ role: "user", content: [imagePart(dataUrl(file))] }] });
  const hollow = png(0, 64, 48, 1);
  expect([(await show(hollow)).status, (await show(PICTURES.dark)).status]).toEqual([400, 200]);
  expect(await calls()).toMatchObject([{ outcome: "ok" }]);
  expect(await store.getImages([parseImage(hollow).hash, DARK.hash])).toEqual([DARK]);
});
