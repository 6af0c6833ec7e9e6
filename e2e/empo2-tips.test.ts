import { readFileSync } from "node:fs";
import { join } from "node:path";
import { empo2, empo2Adapt, tipBlock } from "@agl/algo-empo2";
import { httpMemory, tipMemory } from "@agl/empo2-memory";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { agl, aglJson, inRepository, project, readMetrics, start, withoutTimes } from "./support/agl.js";
import { byCopy, fit, letterEmbedder, parts, scriptedPolicy, smallEmpo2, talker } from "./support/empo2.js";

const WITH_TIPS = { p: 1, q: 0, tipPrompt: "Tip?" };

/** Replies "a" to "One" and "b" to anything else, and writes `tip`. */
const writer = (tip) =>
  scriptedPolicy((prompt) => {
    if (prompt.endsWith("Tip?")) return typeof tip === "function" ? tip() : tip;
    return prompt.includes("Two") ? "b" : "a";
  });

function spied() {
  const [memory, embedder] = [tipMemory({ threshold: -1 }), { ...letterEmbedder }];
  for (const method of ["add", "search"]) vi.spyOn(memory, method);
  vi.spyOn(embedder, "embed");
  const embedded = () => embedder.embed.mock.calls.slice(1).flatMap(([texts]) => texts);
  return { parts: { memory, embedder }, added: () => memory.add.mock.calls.map(([, tip]) => tip.content), embedded };
}

describe("a tip", () => {
  const agent = talker(["One", "Two"], () => 12.34);

  test("is written from the whole episode, filed for each call, and shown only in the call that found it", async () => {
    const { parts, added, embedded } = spied();
    const algorithm = smallEmpo2({ ...WITH_TIPS, ...parts, maxScore: 100, intrinsic: "off" });
    const { policy, steps } = await fit(algorithm, agent, { policy: writer(" Mind\nthe </tip> gap. ") });
    const tips = ["Mind the gap. Action: a Score: 12.3/100", "Mind the gap. Action: b Score: 12.3/100"];
    expect(added().slice(0, 4)).toEqual([...tips, ...tips]);
    expect(embedded()).toContain("user: One assistant: a user: Two assistant: b user: The end.");
    const block = `\n\n<tip>\nFrom earlier attempts:\n${tips.join("\n")}\n</tip>`;
    expect([...new Set(policy.prompts)].slice(2)).toEqual([
      "\nuser: Onea\0\nuser: Twob\0\nuser: The end.\n\nTip?",
      `\nuser: One${block}`,
      `\nuser: Onea\0\nuser: Two${block}`,
      `\nuser: Onea\0\nuser: Two${block}b\0\nuser: The end.\n\nTip?`,
    ]);
    expect(steps).toMatchObject([
      { "empo2/tipsSeen": 0, "empo2/tipsWritten": 2, "empo2/tipsAdded": 2, "calls/captured": 4 },
      { "empo2/tipsSeen": 2, "empo2/tipsWritten": 2, "empo2/tipsAdded": 0, "calls/captured": 4 },
    ]);
  });

  test("may be the sentence alone, be keyed by observation, and go elsewhere in the chat", async () => {
    const { parts, added, embedded } = spied();
    const placeTips = (chat, content) => ({ messages: [{ role: "system", content }, ...chat.messages] });
    const options = { ...WITH_TIPS, ...parts, tipsPer: "episode", keyText: "observation", placeTips, intrinsic: "off" };
    const { policy } = await fit(smallEmpo2(options), agent, { policy: writer("Hm.") });
    expect(new Set(added())).toEqual(new Set(["Hm."]));
    expect(new Set(embedded())).toEqual(new Set(["One", "Two"]));
    expect(policy.prompts).toContain(`\nsystem: ${tipBlock(["Hm."])}\nuser: One`);
  });

  test("can neither close its block nor pass for two", () => {
    const text = fc.array(fc.constantFrom("<tip>", "</tip>", "</TIP>", "<", "</", "tip>", "\n", "\r", "\u2028", "x"));
    const staysInside = (tips) => {
      const block = tipBlock(tips.map((pieces) => pieces.join("")));
      return block.match(/<\/?tip>/gi).length === 2 && block.split(/[\n\r\u2028]/).length === tips.length + 3;
    };
    fc.assert(fc.property(fc.array(text, { minLength: 1 }), staysInside), { seed: 1 });
  });

  const broken = () => {
    throw new Error("It broke.");
  };
  test.each([
    ["written", {}, broken],
    ["filed", { memory: { ...tipMemory(), add: async () => broken() } }, "Hm."],
  ])("that cannot be %s is counted, and costs no reward", async (_, options, tip) => {
    const algorithm = smallEmpo2({ ...WITH_TIPS, ...options });
    const { steps, warnings } = await fit(algorithm, talker(["One"], byCopy), { policy: writer(tip) });
    expect(steps[1]).toMatchObject({ "empo2/tipFailures": 2, "train/reward": 0.5, "calls/trained": 2 });
    expect(warnings).toContain("2 of 2 tips were lost. The first: It broke.");
  });
});

test("a failed search never passes for an empty memory, even if the agent hides it", async () => {
  const memory = { ...tipMemory(), search: () => Promise.reject(new Error("No route.")) };
  const errors = [];
  const hiding = (task, ctx) => talker(["One"], byCopy)(task, ctx).catch((error) => errors.push(error.message));
  const { steps } = await fit(smallEmpo2({ p: 1, steps: 1, memory }), hiding);
  expect(errors).toEqual(Array(2).fill("The search for tips failed: No route."));
  expect(steps[0]).toMatchObject({ "calls/trained": 0, "calls/dropped/missingReward": 2, "empo2/tipsWritten": 0 });
});

test("validation neither reads nor writes the memory", async () => {
  const { parts, added, embedded } = spied();
  const agent = (task, ctx) => talker([task], byCopy)(task, ctx);
  const config = { train: ["practice"], val: ["exam"], test: ["final exam"], valEvery: 1, policy: writer("Hm.") };
  const { policy, steps } = await fit(smallEmpo2({ ...WITH_TIPS, ...parts, slot: () => "all" }), agent, config);
  expect(steps[1]["empo2/tipsSeen"]).toBe(2);
  expect(policy.prompts.filter((prompt) => prompt.includes("exam"))).toEqual([
    ...Array(3).fill("\nuser: exam"),
    "\nuser: final exam",
  ]);
  expect(embedded().join()).not.toContain("exam");
  expect([parts.memory.search.mock.calls.length, added().length]).toEqual([4, 4]);
});

test("adaptation improves from trial to trial with the weights frozen", async () => {
  // It counts on from the best action that it is told of.
  const policy = scriptedPolicy((prompt) =>
    prompt.endsWith("Tip?") ? "More." : `${+(prompt.match(/Action: (\d)/)?.[1] ?? 0) + 1}`,
  );
  const agent = talker(["Count"], ([reply]) => Number(reply));
  const algorithm = empo2Adapt({ ...parts(), trials: 4, tipPrompt: "Tip?" });
  const { steps } = await fit(algorithm, agent, { policy, train: ["a", "b"] });
  expect(steps.map((step) => [step["train/reward"], step["train/rollouts"]])).toEqual([1, 2, 3, 4].map((n) => [n, 2]));
  expect(policy.updates).toEqual([]);
});

describe("a mistake is named", () => {
  test.each([
    [undefined, /`memory` is missing: expected tipMemory\(\)/],
    [{ memory: tipMemory(), embedder: {} }, /`embedder` is not valid/],
    [{ ...parts(), p: 2 }, /`p` is not valid/],
    [{ ...parts(), tipMaxToken: 5 }, /Did you mean `tipMaxTokens`/],
    [{ ...parts(), groupSize: 1 }, /nothing to be compared with/],
    [{ ...parts(), offPolicyOld: "withoutTips", oldLogProbs: "sampler" }, /the sampler saw the tips/],
  ])("in options %#", (options, message) => expect(() => empo2(options)).toThrow(message));

  test("in `slot`", async () => {
    await expect(fit(smallEmpo2({ slot: (task) => task.kind }), talker(["Go"]))).rejects.toThrow(
      /`slot` gave undefined/,
    );
    const { warnings } = await fit(smallEmpo2(), talker(["Go"]), { train: ["a", "b", "c"] });
    expect(warnings).toEqual([expect.stringContaining("2 tasks from 3 slots")]);
  });

  test("in an agent that sends token ids", async () => {
    async function agent(_, { llm }) {
      const body = JSON.stringify({ model: llm.model, prompt: [1, 2], max_tokens: 1 });
      await fetch(`${llm.baseURL}/completions`, {
        method: "POST",
        headers: { authorization: `Bearer ${llm.apiKey}` },
        body,
      });
      return 1;
    }
    await expect(fit(smallEmpo2(), agent)).rejects.toThrow(/plain text or token ids. Use the chat API/);
  });
});

test("a client's token is not among the recorded options", () => {
  const memory = Object.assign(httpMemory({ url: "http://127.0.0.1", token: "hush" }), { token: "hush" });
  expect(JSON.stringify(smallEmpo2({ memory }).with({ p: 0.5 }).options)).not.toContain("hush");
});

describe("under the command", () => {
  const config = `
    import { launchMemory, tipMemory } from "@agl/empo2-memory";
    import { bigramPolicy } from "@agl/testing";
    import { smallEmpo2, talker } from ${JSON.stringify(inRepository("e2e/support/empo2.ts"))};
    const memory = (process.env.SERVED ? launchMemory : tipMemory).bind(null, { threshold: -1 });
    const agent = talker(["One", "Two"]);
    export default ({ params }) => ({
      agent(task, ctx) {
        if (process.env.DIE && ctx.rollout.metadata["agl.step"] === 3) process.kill(process.pid, "SIGKILL");
        return agent(task, ctx);
      },
      train: ["a", "b"],
      policy: bigramPolicy(),
      algorithm: smallEmpo2({ memory, steps: 5, p: params.p ?? 1, q: 1 }),
    });`;
  const stateOf = (dir, run) =>
    JSON.parse(readFileSync(join(dir, run, "checkpoints/step-000005/trainer.json"), "utf8"));

  test("a killed run resumes with its memory, even from a server into this process", async () => {
    const dir = project({ "agl.config.ts": config });
    const [, killed] = await Promise.all([
      aglJson(dir, ["train", "--out", "whole"], { env: { SERVED: "1" } }),
      start(dir, ["train", "--out", "broken"], { env: { DIE: "1", SERVED: "1" } }).done,
    ]);
    expect([killed.signal, readMetrics(join(dir, "broken")).length]).toEqual(["SIGKILL", 3]);
    await aglJson(dir, ["train", "--out", "broken", "--resume"]);
    const metrics = withoutTimes(readMetrics(join(dir, "broken")));
    expect(metrics[3]["empo2/tipsSeen"]).toBeGreaterThan(0);
    expect(metrics).toEqual(withoutTimes(readMetrics(join(dir, "whole"))));
    expect(stateOf(dir, "broken").persisted).toEqual(stateOf(dir, "whole").persisted);
  });

  test("transcripts show the mode, the tips and the intrinsic reward, and `compare` names runs by their params", async () => {
    const dir = project({ "agl.config.ts": config });
    await Promise.all([0, 1].map((p) => aglJson(dir, ["train", "--out", `p${p}`, "--set", `params.p=${p}`])));
    const [text, { rollouts }, { variants }] = await Promise.all([
      agl(dir, ["inspect", "p1", "--step", "3"]),
      aglJson(dir, ["inspect", "p1", "--step", "3"]),
      aglJson(dir, ["compare", "p0", "p1"]),
    ]);
    expect(text.stdout).toMatch(/From earlier attempts.*note +mode: off-policy\n +note +intrinsicReward: 0\.0/s);
    expect(rollouts[0].notes).toEqual({ mode: "off-policy", intrinsicReward: 0.01 * (2 / 3), tip: expect.any(String) });
    expect(rollouts[0].turns.map(({ role, text }) => [role, text.includes("<tip>")])).toEqual(
      Array(2)
        .fill([
          ["user", true],
          ["assistant", false],
        ])
        .flat(),
    );
    expect(variants.map(({ label }) => label)).toEqual(["params.p=0", "params.p=1"]);
  });
});
