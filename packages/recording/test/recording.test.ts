import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createRecorder, readEpisodes } from "@agl/recording";
import { memoryStore } from "@agl/store-memory";
import { contentText, parseImage, withImages } from "@agl/utils";
import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { png } from "../../utils/test/pictures.js";

const DAY = 86_400_000;
const user = (content) => ({ role: "user", content });
const said = (content) => ({ role: "assistant", content });

function folder() {
  const dir = mkdtempSync(join(tmpdir(), "agl-recording-"));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

function fakeTimers(...toFake) {
  vi.useFakeTimers({ toFake });
  onTestFinished(() => vi.useRealTimers());
}

async function episodesIn(source) {
  const episodes = [];
  for await (const episode of readEpisodes(source)) episodes.push(episode);
  return episodes;
}
const repliesIn = async (source) =>
  (await episodesIn(source)).map(({ calls }) => calls.map(({ reply }) => reply.content));

/** `ask` records a call, and gives its id. `reply` may be a promise, to hold the call open. */
function setUp(target = memoryStore(), options = {}) {
  const log = { warn: vi.fn() };
  const recorder = createRecorder(target, { log, ...options });
  async function ask(messages, reply = "Hello", episode = undefined) {
    const answer = async (id) => ({ id, model: "m", reply: said(await reply), finish: "end" });
    return (await recorder.record({ request: { messages }, episode }, answer)).id;
  }
  return { store: target, recorder, ask, log };
}

/** A promise, and what resolves it. */
function gate() {
  let open;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { opened, open };
}

describe("episodes", () => {
  test("interleaved conversations come back whole and apart, each call as it was made", async () => {
    const turns = fc.array(fc.record({ who: fc.nat(3), text: fc.string({ unit: "grapheme" }) }), { maxLength: 12 });
    const property = fc.asyncProperty(turns, async (script) => {
      const { store, ask } = setUp();
      const users = new Map();
      for (const { who, text } of script) {
        const calls = users.get(who) ?? [];
        const last = calls.at(-1);
        const messages = [...(last ? [...last.request.messages, last.reply] : []), user(`${who}\n${text}`)];
        // Half of the users name their episodes.
        const id = await ask(messages, text, who % 2 ? `user ${who}` : undefined);
        users.set(who, [...calls, { id, request: { messages }, reply: said(text) }]);
      }
      const expected = [...users].map(([who, calls]) => ({ name: who % 2 ? `user ${who}` : null, calls }));
      expect(await episodesIn(store)).toMatchObject(expected);
    });
    await fc.assert(property, { seed: 1, numRuns: 40 });
  });

  test.each(["the same", "another"])("two users who open alike are not guessed at, on %s server", async (which) => {
    const { store, ask: opening } = setUp();
    await Promise.all([opening([user("Hi")]), opening([user("Hi")])]);
    const ask = which === "another" ? setUp(store).ask : opening;
    for (const text of ["A", "B"]) await ask([user("Hi"), said("Hello"), user(text)], text);
    await ask([user("Hi"), said(" Hello\n"), user("A"), said("A"), user("More")], "A again");
    expect(await repliesIn(store)).toEqual([["Hello"], ["Hello"], ["A", "A again"], ["B"]]);
  });

  test("a call that fails is not stored, and its retry carries the episode on", async () => {
    const { store, ask, recorder } = setUp();
    await ask([user("Hi")]);
    const next = [user("Hi"), said("Hello"), user("Bye")];
    await expect(
      recorder.record({ request: { messages: next } }, () => Promise.reject(new Error("Busy."))),
    ).rejects.toThrow("Busy.");
    await ask(next, "Bye");
    expect(await repliesIn(store)).toEqual([["Hello", "Bye"]]);
  });

  test("a conversation and its feedback carry on after a restart, and the folder reads while it is open", async () => {
    const dir = folder();
    const first = setUp(dir);
    const id = await first.ask([user("Hi")]);
    await first.recorder.close();
    const { ask, recorder } = setUp(dir);
    await ask([user("Hi"), said("Hello"), user("Bye")], "Bye");
    await recorder.feedback(id, { reward: 1 });
    expect(await episodesIn(dir)).toMatchObject([{ reward: 1, calls: [{ id, reward: 1 }, { reward: null }] }]);
    await recorder.close();
  });

  test("a long one is stored once, and not once for each call", async () => {
    const { store, ask } = setUp();
    const messages = [user("An opening that must not be repeated.")];
    for (let turn = 0; turn < 5; turn++) {
      await ask(messages, `Reply ${turn}`);
      messages.push(said(`Reply ${turn}`), user("More"));
    }
    const [{ id }] = await episodesIn(store);
    expect(JSON.stringify(await store.listStoredSpans(id)).match(/An opening/g)).toHaveLength(1);
  });

  test("leave a shared store's other rollouts alone, and cannot be claimed", async () => {
    const { store, ask, recorder } = setUp();
    await ask([user("Hi")]);
    await store.enqueue([{ id: "task", input: 1 }]);
    await expect(recorder.deleteEpisode("task")).rejects.toMatchObject({ code: "AGL_NOT_FOUND" });
    expect(await store.claim({ limit: 9 })).toMatchObject([{ id: "task" }]);
    expect(await episodesIn(store)).toHaveLength(1);
  });
});

test("feedback replaces the fields that it gives, and a repeat stores nothing", async () => {
  const { store, ask, recorder } = setUp();
  const id = await ask([user("Hi")]);
  const steps = [
    [{ reward: 1 }, { reward: 1, correction: null }],
    [{ reward: 0 }, { reward: 0, correction: null }],
    [{ correction: said("Hey") }, { reward: 0, correction: said("Hey") }],
    [{ reward: 1 }, { reward: 1, correction: said("Hey") }],
    [{ reward: null }, { reward: null, correction: said("Hey") }],
  ];
  for (const [given, standing] of steps) {
    for (const _ of [1, 2]) await recorder.feedback(id, given);
    expect(await episodesIn(store)).toMatchObject([{ reward: standing.reward, calls: [standing] }]);
  }
  await expect(recorder.feedback(id, { reward: Number.NaN })).rejects.toThrow(/finite/);
  expect((await store.statistics()).spans).toBe(1 + steps.length);
  for (const unknown of ["", "nonsense", "0".repeat(40), id.slice(0, 24) + "0".repeat(16)]) {
    await expect(recorder.feedback(unknown, { reward: 1 })).rejects.toMatchObject({ code: "AGL_NOT_FOUND" });
  }
});

describe("deleting", () => {
  test("takes a name, an episode's id or a reply's, and the name can then be used again", async () => {
    const { store, ask, recorder } = setUp();
    const gone = await ask([user("Hi")], "1", "ticket");
    const ids = [await ask([user("Hi")], "2"), await ask([user("Hi")], "3"), await ask([user("Hi")], "4")];
    for (const id of ["ticket", ids[0], (await episodesIn(store))[2].id]) await recorder.deleteEpisode(id);
    await ask([user("Hi"), said("1"), user("Again")], "5", "ticket");
    expect(await repliesIn(store)).toEqual([["4"], ["5"]]);
    await expect(recorder.feedback(gone, { reward: 1 })).rejects.toMatchObject({ code: "AGL_NOT_FOUND" });
  });

  test("frees an image with the last episode that shows it", async () => {
    const { store, ask, recorder } = setUp();
    const image = parseImage(png(1, 4, 4));
    const messages = [{ ...user("What is this?"), images: [{ ...image, at: 0 }] }];
    const ids = [await ask(messages), await ask(messages)];
    await recorder.deleteEpisode(ids[0]);
    const [{ calls }] = await episodesIn(store);
    expect(JSON.stringify(calls)).not.toContain(image.data);
    expect(await withImages(calls[0].request, store)).toEqual({ messages });
    await recorder.deleteEpisode(ids[1]);
    expect(await store.getImages([image.hash])).toEqual([]);
  });

  test("is not undone by a call that was being answered", async () => {
    const { store, ask, recorder } = setUp();
    await ask([user("Hi")], "Hello", "ticket");
    const model = gate();
    const late = ask([user("Hi"), said("Hello"), user("Forget me")], model.opened, "ticket");
    await recorder.deleteEpisode("ticket");
    model.open("Done");
    await late;
    expect([await episodesIn(store), recorder.lost]).toEqual([[], 0]);
  });

  test("takes a reply that was asked for again, even after a restart, and leaves no byte in the folder", async () => {
    const dir = folder();
    const bytes = () =>
      readdirSync(dir)
        .map((name) => readFileSync(join(dir, name), "latin1"))
        .join();
    const before = setUp(dir);
    await before.ask([user("Kept")]);
    await before.ask([user("My card is XXX-4111")]);
    const question = [user("My card is XXX-4111"), said("Hello"), user("Is it valid?")];
    await before.ask(question, "No");
    await before.recorder.close();
    const { ask, recorder } = setUp(dir);
    const id = await ask(question, "Yes");
    expect(bytes()).toContain("XXX-4111");
    await recorder.deleteEpisode(id);
    expect(bytes()).not.toMatch(new RegExp(`XXX-4111|${id.slice(0, 24)}`));
    expect(await repliesIn(dir)).toEqual([["Hello"]]);
    await recorder.close();
  });

  test("idle episodes goes on by itself, and spares those with a late call or late feedback", async () => {
    fakeTimers("Date", "setInterval", "clearInterval");
    const { store, ask, recorder } = setUp();
    const rated = await ask([user("Hi")], "rated");
    await ask([user("Hi")], "early", "long");
    await Promise.all(Array.from({ length: 501 }, () => ask([user("Hi")], "old")));
    vi.setSystemTime(Date.now() + 29 * DAY);
    await recorder.feedback(rated, { reward: 1 });
    await ask([user("Hi")], "late", "long");
    vi.setSystemTime(Date.now() + 2 * DAY);
    vi.advanceTimersByTime(600_000);
    await expect.poll(() => repliesIn(store), { timeout: 30_000 }).toEqual([["rated"], ["early", "late"]]);
    // Those two, and the limit.
    expect((await store.listRollouts()).total).toBe(3);
  });

  test("goes by the last limit that any server was given", async () => {
    const { store, recorder: unset } = setUp();
    expect(await unset.sweep()).toEqual({ keepDays: 30 });
    const [first, second] = [365, 90].map((keepDays) => setUp(store, { keepDays }).recorder);
    await first.sweep();
    expect(await unset.sweep()).toEqual({ keepDays: 365 });
    await second.sweep();
    expect(await first.sweep()).toEqual({ keepDays: 90 });
  });
});

describe("redact", () => {
  test("sees every message and correction, can drop images, and changes nothing for the caller", async () => {
    const redact = async (message) =>
      Object.assign(message, { content: message.content.replaceAll("Ada", "[name]"), images: undefined });
    const { store, ask, recorder } = setUp(memoryStore(), { redact });
    const images = [{ ...parseImage(png(1, 4, 4)), at: 0 }];
    const opening = { ...user("I am Ada"), images };
    await ask([opening], "Hi Ada");
    const id = await ask([opening, said("Hi Ada"), user("Bye")], "Bye Ada");
    await recorder.feedback(id, { correction: said("Goodbye Ada") });

    expect(opening).toEqual({ ...user("I am Ada"), images });
    const [episode] = await episodesIn(store);
    expect(episode.calls[1]).toMatchObject({ reply: said("Bye [name]"), correction: said("Goodbye [name]") });
    expect(JSON.stringify(await store.listSpans(episode.id))).not.toMatch(/Ada|image/);
    expect(await store.getImages([images[0].hash])).toEqual([]);
  });

  test("does not make two users alike, and the stored keys fit no guess without the secret", async () => {
    const redact = (message) => ({ ...message, content: message.content.replace(/\S+@\S+/, "[email]") });
    const { store, ask } = setUp(memoryStore(), { redact, secret: "token" });
    const next = (who) => [user(`I am ${who}@x.com`), said("Hello"), user("Go on")];
    for (const who of ["a", "b", "c"]) await ask(next(who).slice(0, 1));
    await ask(next("a"), "A");
    await setUp(store, { redact, secret: "token" }).ask(next("b"), "B");
    await setUp(store, { redact }).ask(next("c"), "C");
    expect(await repliesIn(store)).toEqual([["Hello", "A"], ["Hello", "B"], ["Hello"], ["C"]]);
  });

  test("that shortens the text leaves images between the same words", async () => {
    const redact = (message) => ({ ...message, content: message.content.replace("Ada Lovelace", "X") });
    const { store, ask } = setUp(memoryStore(), { redact });
    const images = [5, 18].map((at) => ({ ...parseImage(png(1, 4, 4)), at }));
    await ask([{ ...user("I am Ada Lovelace. Am I not?"), images }]);
    const [{ calls }] = await episodesIn(store);
    expect(contentText(calls[0].request.messages[0])).toMatch(/^I am \[image.*\]X\.\[image.*\] Am I not\?$/);
  });

  test.each([
    ["throws", () => Promise.reject(new Error("No service.")), "No service."],
    ["returns no message", () => undefined, "something other than a message"],
  ])("that %s loses the call, and stores none of it", async (_, redact, reason) => {
    const { store, ask, recorder, log } = setUp(memoryStore(), { redact });
    await ask([user("Hi")]);
    expect([await store.statistics(), recorder.lost]).toEqual([{ attempts: 0, spans: 0 }, 1]);
    expect(log.warn).toHaveBeenCalledExactlyOnceWith(expect.stringContaining(reason));
  });
});

describe("a store that", () => {
  test("fails loses calls without failing them, says how many, and refuses feedback", async () => {
    const { store, ask, recorder, log } = setUp();
    const id = await ask([user("Hi")]);
    const broken = vi.spyOn(store, "appendSpans").mockRejectedValue(new Error("The disk is full."));
    for (const text of ["a", "b", "c"]) await ask([user(text)]);
    await expect(recorder.feedback(id, { reward: 1 })).rejects.toMatchObject({ code: "AGL_UNAVAILABLE" });
    broken.mockRestore();
    await ask([user("Hi"), said("Hello"), user("Bye")], "Bye");
    await recorder.close();
    expect(await repliesIn(store)).toEqual([["Hello", "Bye"]]);
    expect(log.warn.mock.calls.flat()).toEqual([
      "So far, 1 call was answered and not recorded. The disk is full.",
      "In all, 3 calls were answered and not recorded.",
    ]);
  });

  test("stalls holds up only one call, and is given what fitted in memory, in its episodes, once it recovers", async () => {
    fakeTimers("setTimeout", "clearTimeout");
    const [inner, stall] = [memoryStore(), gate()];
    const enqueue = (requests) => stall.opened.then(() => inner.enqueue(requests));
    const { ask, recorder } = setUp({ ...inner, enqueue }, { keepDays: 1 });
    const after = async (ms, asking) => (await Promise.all([asking, vi.advanceTimersByTimeAsync(ms)]))[0];
    await after(1000, ask([user("Hi")]));
    await after(1, ask([user("Hi"), said("Hello"), user("Bye")], "Bye"));
    const huge = await after(1, ask([user("x".repeat(64_000_000))]));
    await after(1, ask([user("There is no room for this.")]));
    expect(recorder.lost).toBe(1);

    await Promise.all([recorder.deleteEpisode(huge), stall.open(), recorder.close()]);
    expect(await repliesIn(inner)).toEqual([["Hello", "Bye"]]);
  });
});

test("a folder without a recording, a run's folder and a newer format are refused", async () => {
  const dir = folder();
  await expect(episodesIn(dir)).rejects.toThrow(/There is no recording in/);
  writeFileSync(join(dir, "run.json"), "{}");
  expect(() => createRecorder(dir)).toThrow(/holds a run/);

  const { store, recorder } = setUp();
  const newer = { input: null, start: {}, metadata: { "agl.recording": { format: 2 } } };
  await store.enqueue([
    { ...newer, runId: "recording" },
    { ...newer, id: "recording-limit" },
  ]);
  await expect(episodesIn(store)).rejects.toThrow(/Upgrade AGL/);
  await expect(recorder.sweep()).rejects.toThrow(/Upgrade AGL/);
});
