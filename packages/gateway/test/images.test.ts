import { bigramPolicy } from "@agl/testing";
import { AglError } from "@agl/types";
import { parseImage, withImages } from "@agl/utils";
import { listen } from "@agl/utils/http";
import { describe, expect, onTestFinished, test } from "vitest";
import { dataUrl, FILES, png } from "../../utils/test/pictures.js";
import { ask, continues, setUp } from "./harness.js";

const [DARK, LIGHT] = [png(0), png(255)];
const placed = (file, at) => ({ ...parseImage(file), at });
const text = (text) => ({ type: "text", text });
const picture = (file, type) => ({ type: "image_url", image_url: { url: dataUrl(file, type) } });
const inputImage = (file) => ({ type: "input_image", image_url: dataUrl(file), detail: "auto" });
const block = (file, media_type = "image/png") => ({
  type: "image",
  source: { type: "base64", media_type, data: file.toString("base64") },
});

/** The toy policy, whose every reply is "ok" in other ids than that text has, as a real model's may be. */
async function seeing({ encodeChat, ...options } = {}) {
  const policy = await bigramPolicy().open({ seed: 0 });
  const model = {
    ...policy,
    encodeChat: encodeChat ?? policy.encodeChat,
    sample: async () => ({ tokens: [1, 2, 0], text: "ok", logprobs: [0, 0, 0], finish: "end", version: 0 }),
    parseReply: async () => ({ role: "assistant", content: "ok" }),
  };
  return setUp({ model, ...options });
}

const toolUse = { type: "tool_use", id: "c1", name: "look", input: {} };
const REQUESTS = {
  "/chat/completions": {
    messages: [
      { role: "user", content: [text("Is"), text("this"), picture(DARK), text("dark?")] },
      { role: "assistant", content: "", tool_calls: [{ id: "c1", function: { name: "look", arguments: "{}" } }] },
      { role: "tool", tool_call_id: "c1", content: [text("Seen"), picture(LIGHT)] },
    ],
  },
  "/responses": {
    input: [
      { role: "user", content: [text("Is"), text("this"), inputImage(DARK), text("dark?")] },
      { type: "function_call", call_id: "c1", name: "look", arguments: "{}" },
      { type: "function_call_output", call_id: "c1", output: [text("Seen"), inputImage(LIGHT)] },
    ],
  },
  "/messages": {
    messages: [
      { role: "user", content: [text("Is"), text("this"), block(DARK), text("dark?")] },
      { role: "assistant", content: [toolUse] },
      { role: "user", content: [{ type: "tool_result", tool_use_id: "c1", content: [text("Seen"), block(LIGHT)] }] },
    ],
  },
};

test("every API gives the same chat, whose images are in the store and not in its calls", async () => {
  const { post, calls, store, ref } = await seeing();
  for (const [route, request] of Object.entries(REQUESTS)) expect((await post(route, request)).status).toBe(200);
  for (const { request, prompt } of await calls()) {
    expect((await withImages(request, store)).messages).toMatchObject([
      { role: "user", content: "Is\nthisdark?", images: [placed(DARK, 7)] },
      { role: "assistant" },
      { role: "tool", content: "Seen", images: [placed(LIGHT, 4)] },
    ]);
    expect(prompt.filter((id) => id >= 2 ** 52)).toHaveLength(2);
  }
  expect(JSON.stringify(await store.listStoredSpans(ref.rolloutId))).not.toContain(DARK.toString("base64"));
  await store.deleteRollouts([ref.rolloutId]);
  expect(await store.getImages([parseImage(DARK).hash])).toEqual([]);
});

test("a failed tool's image stays after its text", async () => {
  const { post, calls } = await seeing();
  const result = { type: "tool_result", tool_use_id: "c1", is_error: true, content: [text("No"), block(DARK)] };
  await post("/messages", ask([result]));
  expect((await calls())[0].request.messages).toMatchObject([{ content: "Error: No", images: [{ at: 9 }] }]);
});

test("a long episode with an image at each turn stays one row, with every image's own id", async () => {
  const { client, calls } = await seeing();
  const messages = [];
  for (let turn = 0; turn < 20; turn++) {
    messages.push({ role: "user", content: [picture(png(turn)), text("Next?")] });
    messages.push((await client.chat.completions.create({ model: "any", messages })).choices[0].message);
  }
  const stored = await calls();
  expect(stored.slice(1).every((call, index) => continues(call, stored[index]))).toBe(true);
  const idOf = (turn) => 2 ** 52 + Number.parseInt(parseImage(png(turn)).hash.slice(0, 13), 16);
  expect(stored.at(-1).prompt.filter((id) => id > 255)).toEqual(stored.map((_, turn) => idOf(turn)));
});

test("conversations that differ only in an image each continue their own past, and have their own seeds", async () => {
  const { client, calls } = await seeing({ sampling: { seed: 1 } });
  const start = (file) => client.responses.create({ input: [{ role: "user", content: [inputImage(file)] }] });
  const firsts = [await start(DARK), await start(LIGHT)];
  for (const { id } of firsts) await client.responses.create({ previous_response_id: id, input: "More" });
  const [dark, light, afterDark, afterLight] = await calls();
  const pairs = [continues(afterDark, dark), continues(afterLight, light), continues(afterDark, light)];
  expect(pairs).toEqual([true, true, false]);
  expect(dark.sampling.seed).not.toBe(light.sampling.seed);
});

test("an image's bytes do not count as text against the context", async () => {
  const { post } = await seeing();
  expect((await post("/chat/completions", ask([picture(Buffer.concat([DARK], 2 ** 21))]))).status).toBe(200);
});

describe("a 400 stores nothing", () => {
  async function expectRefused(options, route, request, message) {
    const { post, store, ref } = await seeing(options);
    expect(await post(route, request)).toMatchObject({
      status: 400,
      body: { error: { message: expect.stringContaining(message) } },
    });
    expect([await store.listSpans(ref.rolloutId), await store.getImages([parseImage(DARK).hash])]).toEqual([[], []]);
  }
  const link = "https://example.com/cat.png";
  const chat = (part) => ["/chat/completions", ask([picture(DARK), part])];
  const responses = (part, role = "user") => ["/responses", { input: [{ role, content: [inputImage(DARK), part] }] }];
  const messages = (part) => ["/messages", ask([block(DARK), part])];

  test.each([
    [
      "`messages.0.content.1.image_url.url` is not valid: the image is cut short",
      ...chat(picture(DARK.subarray(0, 50))),
    ],
    ["is cut short", ...responses(inputImage(DARK.subarray(0, 50)))],
    ["is 9000×9000", ...messages(block(png(0, 9000, 9000, 1)))],
    ['is labelled "image/png", but is image/jpeg', ...messages(block(FILES.jpeg))],
    ["is animated", ...chat(picture(FILES.animatedGif, "image/gif"))],
    ["fetches no URL", ...chat({ type: "image_url", image_url: link })],
    ["fetches no URL", ...responses({ type: "input_image", image_url: link })],
    ["fetches no URL", ...messages({ type: "image", source: { type: "url", url: link } })],
    ["keeps no uploaded files", ...responses({ type: "input_image", file_id: "file-1" })],
    ["keeps no uploaded files", ...messages({ type: "image", source: { type: "file", file_id: "file-1" } })],
    ["An assistant's message has an image", ...responses(text("Here"), "assistant")],
    ["has 101 images, and the limit is 100", "/chat/completions", ask(Array(101).fill(picture(DARK)))],
  ])("when the gateway says: %s", (message, route, request) => expectRefused({}, route, request, message));

  test.each(["AGL_INVALID_INPUT", "AGL_UNSUPPORTED"])("when the policy throws %s", (code) => {
    const encodeChat = () => Promise.reject(new AglError(code, "Not this one."));
    return expectRefused({ encodeChat }, ...chat(text("Hi")), "Not this one.");
  });
});

test("a hosted model is sent the images, with a tool's after its result", async () => {
  const sent = [];
  const provider = await listen(async (request) => {
    sent.push((await request.json()).messages);
    return Response.json({ choices: [{ message: { role: "assistant", content: "Yes" } }] });
  }, {});
  onTestFinished(provider.close);
  const { post, calls } = await setUp({ model: { baseURL: provider.url, model: "big" } });
  for (const [route, request] of Object.entries(REQUESTS)) await post(route, request);
  await post("/responses", { input: [{ role: "user", content: [{ ...inputImage(DARK), detail: "low" }] }] });

  const translated = [
    { role: "user", content: [text("Is\nthis"), picture(DARK), text("dark?")] },
    expect.objectContaining({ role: "assistant" }),
    { role: "tool", tool_call_id: "c1", content: "Seen" },
    { role: "user", content: [text("The result of c1 showed:"), picture(LIGHT)] },
  ];
  expect(sent.slice(0, 3)).toEqual([REQUESTS["/chat/completions"].messages, translated, translated]);
  expect(sent[3][0].content[0].image_url.detail).toBe("low");
  expect(JSON.stringify(await calls())).not.toContain(DARK.toString("base64"));
});
