import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { grpo } from "@agl/algo-grpo";
import { sft } from "@agl/algo-sft";
import { sequence } from "@agl/core";
import { serveModel } from "@agl/gateway";
import { recordedTasks } from "@agl/recording";
import { judge } from "@agl/reward-judge";
import { sqliteStore } from "@agl/store-sqlite";
import { bigramPolicy } from "@agl/testing";
import { AglError } from "@agl/types";
import { createOpenAI } from "@ai-sdk/openai";
import { convertToModelMessages, generateText, jsonSchema } from "ai";
import { describe, expect, onTestFinished, test } from "vitest";
import { scriptedModel } from "./examples-support.js";
import { agl, project } from "./support/agl.js";
import { assistant, jsonl, learn, record, text, user } from "./support/learn.js";
import { ask } from "./support/toy.js";

const chat = (reply, rest) => ({ messages: [user("?"), assistant(reply)], ...rest });
const repliesOf = ({ rows }) =>
  rows
    .map((row) => row.at(-2))
    .toSorted()
    .join("");
const fromLines = (...lines) => learn(project({ "chats.jsonl": jsonl(...lines) }), sft({ from: "chats.jsonl" }));

describe("sources", () => {
  test("files and recordings train together, less what the filter leaves out", async () => {
    const root = project({ "a.jsonl": jsonl(chat("a", { lang: "en" }), chat("b", { lang: "fr" })) });
    await record(join(root, "one"), [["?", "c"]], [["?", "d", { model: "old" }]], [["?", "c"]]);
    await record(join(root, "two"), [["?", "e"]], [["secret", "f"]]);
    const { warnings, ...run } = await learn(
      root,
      sft({
        from: ["a.jsonl", "one", () => sqliteStore(join(root, "two/store.sqlite"))],
        filter: ({ messages, metadata }) =>
          metadata.lang !== "fr" && metadata.model !== "old" && messages[0].content === "?",
      }),
    );
    expect(repliesOf(run)).toBe("ace");
    expect(warnings).toEqual([expect.stringMatching(/3 of 7 examples:\n.*a.jsonl, line 2 and 2 more: `filter`/)]);
  });

  test("a checkpoint identifies its data, and a resumed run says when that has changed", async () => {
    const root = project();
    const run = async (steps, ...lines) => {
      writeFileSync(join(root, "chats.jsonl"), jsonl(...lines));
      const fit = { out: join(root, "run"), resume: true };
      return (await learn(root, sft({ from: "chats.jsonl", steps }), { fit })).warnings;
    };
    expect([await run(1, chat("a")), await run(2, chat("a", { id: 7 }))]).toEqual([[], []]);
    expect(await run(3, chat("b"))).toEqual([expect.stringContaining("has changed since the run's last checkpoint")]);
  });

  test("a sequence resumes though the recording of a phase that has ended has grown", async () => {
    const root = project({ "chats.jsonl": jsonl(chat("a")) });
    const run = (steps, batchSize = 1) =>
      learn(root, sequence(sft({ from: "traffic", batchSize }), sft({ from: "chats.jsonl", steps })), {
        fit: { out: join(root, "run"), resume: true },
      });
    await record(join(root, "traffic"), [["?", "b"]], [["?", "c"]]);
    await run(1);
    await record(join(root, "traffic"), [], [], [["?", "d"]]);
    await expect(run(2, 3)).rejects.toThrow("has ended");
    const { summary, rows } = await run(2);
    expect([summary.steps, rows]).toEqual([4, ["\nuser: ?|a\0"]]);
  });

  test("a line that was cut short is skipped and counted", async () => {
    const root = project({ "chats.jsonl": `${jsonl(chat("a"))}\n{"messages": [{"ro\n${jsonl(chat("b"))}` });
    const run = await learn(root, sft({ from: "chats.jsonl" }));
    expect(repliesOf(run)).toBe("ab");
    expect(run.warnings).toEqual([expect.stringMatching(/1 of 3 examples:\n.*line 2: this is not valid JSON/)]);
  });

  test("of a recording, SFT imitates episodes with no feedback, what was praised, and corrections", async () => {
    const root = project();
    await record(
      join(root, "traffic"),
      [
        ["1", "a"],
        ["2", "b"],
      ],
      [
        ["3", "c"],
        ["4", "d", { reward: 1 }],
        ["5", "X"],
        ["6", "X", { reward: 0 }],
      ],
      [
        ["7", "X"],
        ["8", "X", { correction: assistant("e") }],
        ["9", "X"],
      ],
      [["10", "X", { reward: 1, correction: assistant("f") }]],
      [["11", "X", { finish: "length" }]],
    );
    expect(repliesOf(await learn(root, sft({ from: "traffic" })))).toBe("abcdef");
  });

  test("unusable chats are counted by their reasons, and the rest train", async () => {
    const human = (at) => ({ messages: [user("?"), assistant("X")].with(at, { role: "human", content: "?" }) });
    const run = await fromLines(7, human(0), chat("a"), human(1), { messages: [user("?")] }, chat("X", { reward: 0 }));
    expect(repliesOf(run)).toBe("a");
    expect(run.warnings.join().split("\n")).toEqual([
      "sft() leaves out 5 of 6 examples:",
      expect.stringContaining("line 2 and 1 more: The request's `messages.0.role` is not valid"),
      expect.stringContaining("line 1: `the chat` is not valid"),
      expect.stringContaining("line 5: the chat has no reply"),
      expect.stringContaining("line 6: its reward of 0 is below `minReward`, which is 1."),
    ]);
  });

  test("a chat that the model refuses is left out of its step, but a broken model stops the run", async () => {
    const root = project({ "chats.jsonl": jsonl(chat("a"), chat("X")) });
    const failing = (code) => ({
      wrap: ({ encodeChat }) => ({
        encodeChat: async (given) =>
          given.messages.at(-1).content === "X" ? Promise.reject(new AglError(code, "No X.")) : encodeChat(given),
      }),
    });
    const run = await learn(root, sft({ from: "chats.jsonl" }), failing("AGL_INVALID_INPUT"));
    expect([repliesOf(run), run.steps[0]["train/refused"]]).toEqual(["a", 1]);
    expect(run.warnings).toEqual([expect.stringContaining("line 2: No X.")]);
    await expect(learn(root, sft({ from: "chats.jsonl" }), failing("AGL_UNAVAILABLE"))).rejects.toThrow("No X.");
  });
});

describe("other SDKs' messages", () => {
  const parameters = { type: "object", properties: { order: { type: "integer" } } };
  const tools = { track: { description: "Tracks.", inputSchema: jsonSchema(parameters) } };
  const call = (toolCallId, state, rest) => ({ type: "tool-track", toolCallId, state, input: { order: 7 }, ...rest });
  const step = { type: "step-start" };
  const said = (text) => ({ type: "text", text });
  const uiMessages = [
    { id: "1", role: "user", parts: [said("Where is 7?"), { type: "data-page", data: 1 }] },
    {
      id: "2",
      role: "assistant",
      parts: [
        ...[step, said("Looking."), call("a", "output-available", { output: { days: 2 } })],
        ...[
          step,
          call("b", "output-error", { errorText: "Down." }),
          call("c", "output-available", { output: "Soon." }),
        ],
        ...[step, { type: "source-url", sourceId: "s", url: "https://example.com" }, said("In 2 days.")],
      ],
    },
  ];

  /** The prompt that the last reply is really given, and the request that asked for it. */
  async function served(api, messages) {
    const policy = await bigramPolicy().open({ seed: 0 });
    const prompts = [];
    const sample = (request) => prompts.push(text(request.prompt)) && policy.sample(request);
    const server = await serveModel({ ...policy, sample });
    onTestFinished(server.close);
    const model = createOpenAI({ baseURL: `${server.url}/v1`, apiKey: "none" })[api]("m");
    const { request } = await generateText({
      model,
      system: "Be brief.",
      tools,
      messages,
      maxOutputTokens: 16,
      temperature: 0,
    });
    return { prompt: prompts[0], request: request.body };
  }

  test("the AI SDK's model and UI messages give the prompts that its provider would", async () => {
    const messages = await convertToModelMessages(uiMessages);
    const { prompt } = await served("chat", messages.slice(0, -1));
    const { rows } = await fromLines({ system: "Be brief.", tools, messages });
    expect(rows).toHaveLength(3);
    expect(rows).toContain(`${prompt}|In 2 days.\0`);
    expect((await fromLines({ system: "Be brief.", tools, messages: uiMessages })).rows).toEqual(rows);
  });

  test("so does a Responses request, whose `output` alone is imitated if it has one", async () => {
    const { prompt, request } = await served("responses", (await convertToModelMessages(uiMessages)).slice(0, -1));
    const output = [{ type: "message", role: "assistant", content: [{ type: "output_text", text: "In 2 days." }] }];
    const last = `${prompt}|In 2 days.\0`;
    expect((await fromLines({ ...request, output })).rows).toEqual([last]);
    const whole = await fromLines({ ...request, input: [...request.input, ...output] });
    expect([whole.rows.length, whole.rows.includes(last)]).toEqual([3, true]);
    await expect(fromLines({ ...request, output, status: "incomplete" })).rejects.toThrow("cut off");
    await expect(fromLines({ ...request, output, previous_response_id: "r" })).rejects.toThrow("an earlier response");
  });

  test("only the completion of a prompt is imitated, and not if its label is against it", async () => {
    const prompt = [user("1"), assistant("X"), user("2")];
    const run = await fromLines(
      { prompt, completion: [assistant("a")] },
      ...[false, 0, "false"].map((label) => ({ prompt, completion: "X", label })),
    );
    expect(run.rows).toEqual(["\nuser: 1X\0\nuser: 2|a\0"]);
  });

  test("a `prompt` or a `label` beside `messages` is just another column", async () => {
    expect((await fromLines(chat("a", { prompt: "?", label: false, output: "a" }))).rows).toEqual(["\nuser: ?|a\0"]);
  });

  test("Alpaca's `input` and `output` are not taken for a response, which would lose the instruction", async () => {
    await expect(fromLines({ instruction: "Add.", input: "1, 2", output: "3" })).rejects.toThrow(
      "`output` is not valid",
    );
  });
});

describe("with no agent", () => {
  const files = { "chats.jsonl": jsonl(chat("a")) };

  test("the command trains a config that has only a policy and an algorithm", async () => {
    const config = `
      import { sft } from "@agl/algo-sft";
      import { bigramPolicy } from "@agl/testing";
      export default { policy: bigramPolicy(), algorithm: sft({ from: "chats.jsonl" }) };`;
    const { code, output } = await agl(project({ ...files, "agl.config.mjs": config }), ["train"]);
    expect([code, output]).toEqual([0, expect.stringContaining("Finished 1 step")]);
  });

  test.each([
    [{ val: ["?"] }, "There is no `agent` to play the tasks of `val`"],
    [{ algorithm: sequence(sft({ from: "chats.jsonl" }), grpo()), train: ["?"] }, "There is no `agent` for grpo()"],
  ])("whatever needs one is refused before the model loads", async (config, message) => {
    const policy = { open: () => expect.unreachable() };
    await expect(learn(project(files), sft({ from: "chats.jsonl" }), { ...config, policy })).rejects.toThrow(message);
  });
});

describe("recorded episodes as tasks", () => {
  test("each distinct opening is one, with the correction of its own turn", async () => {
    const dir = join(project(), "traffic");
    const corrected = (content) => ({ correction: assistant(content) });
    await record(
      dir,
      [["1", "a", corrected("b")]],
      [["1", "c"]],
      [
        ["2", "d"],
        ["3", "e", corrected("f")],
      ],
      [["4", "g", { reward: 1 }]],
    );
    expect(await recordedTasks(dir, ({ reward }) => reward !== 1)).toEqual([
      { prompt: "1", messages: [user("1")], correction: assistant("b") },
      { prompt: "2", messages: [user("2")] },
    ]);
  });

  test("GRPO learns from a judge who holds each reply to the task's correction", async () => {
    const root = project();
    await record(
      join(root, "traffic"),
      [["<", "r", { correction: assistant("l") }]],
      [[">", "l", { correction: assistant("r") }]],
    );
    const llm = await scriptedModel(([, { content }]) => {
      const { task, attempts } = JSON.parse(content);
      const scoreOf = (transcript) => Number(transcript.at(-1).content === task.correction.content);
      return JSON.stringify({
        scores: attempts.map(({ id, transcript }) => ({ id, score: scoreOf(transcript), reason: "" })),
      });
    });
    const { steps } = await learn(root, grpo({ steps: 4, tasksPerStep: 2, groupSize: 8 }), {
      train: () => recordedTasks(join(root, "traffic")),
      agent: ({ messages }, ctx) =>
        ask(ctx.llm, "", { messages, structured_outputs: { choice: ["l", "r"] } }).then(() => {}),
      rewards: { right: judge({ rubric: "It is the correction.", llm }) },
    });
    expect(steps[0]["train/reward"]).toBeLessThan(0.8);
    expect(steps.at(-1)["train/reward"]).toBeGreaterThan(0.9);
  });
});
