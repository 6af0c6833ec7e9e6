// Each family's GGUF in a real llama-server, and its ONNX in @huggingface/transformers, against the embedded engine.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { onnxPolicy } from "@agl/policy-onnx";
import { env, pipeline, Tensor } from "@huggingface/transformers";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { log } from "../packages/policy-onnx/test/support.js";
import { aglJson, project } from "./support/agl.js";
import { hasLlama, startLlama } from "./support/llama.js";
import { python } from "./support/needs.js";
import { TOKENIZERS, writeFamily } from "./support/tiny-families.js";

const interpreter = python("AGL_TEST_PYTHON", "trl", "huggingface_hub");
process.env.ORT_DISABLE_TELEMETRY = "1";
env.allowRemoteModels = false;

const { smollm, llama, lfm, qwen, gemma } = TOKENIZERS;
const eos = "<|im_end|>";
const FAMILIES = [
  { family: "smollm2", file: "smollm2", tokenizer: smollm, bos: "<|im_start|>", eos },
  { family: "llama3", file: "llama3_2", tokenizer: llama, bos: "<|begin_of_text|>", eos: "<|eot_id|>" },
  { family: "qwen2", file: "qwen2_5", tokenizer: qwen, eos },
  { family: "qwen3", file: "qwen3", tokenizer: qwen, eos },
  // Only its fourth layer has no RoPE.
  {
    family: "smollm3",
    tokenizer: llama,
    eos,
    config: { num_hidden_layers: 4, no_rope_layers: null, layer_types: null },
  },
  { family: "gemma3", file: "gemma3", tokenizer: gemma, bos: "<bos>", eos: "<end_of_turn>" },
  {
    family: "lfm2",
    file: "lfm2",
    tokenizer: lfm,
    bos: "<|startoftext|>",
    eos,
    marks: ["<|tool_call_start|>", "<|tool_call_end|>"],
    config: { layer_types: undefined },
  },
];

/** With keys and values in its usual 16 bits, rounding would hide a small fault. */
const EXACT = {
  LLAMA_ARG_CACHE_TYPE_K: "f32",
  LLAMA_ARG_CACHE_TYPE_V: "f32",
  LLAMA_ARG_FLASH_ATTN: "off",
  LLAMA_ARG_THREADS: 1,
};

const say = (role) => (content, rest) => ({ role, content, ...rest });
const [system, user, assistant, tool] = ["system", "user", "assistant", "tool"].map(say);
const properties = {
  city: { type: "string", title: "City", description: 'It\'s "where" <é>.' },
  days: { type: "integer", minimum: -9007199254740991, maximum: 30, default: 3 },
  unit: { anyOf: [{ enum: ["°C", 0.5, true] }, { type: "null" }] },
};
const parameters = { $schema: "draft-07", type: "object", properties, required: ["city"], additionalProperties: false };
const tools = [{ type: "function", function: { name: "find", description: "Finds a trip.\nAnywhere.", parameters } }];
const call = (id, json) => ({ id, type: "function", function: { name: "find", arguments: json } });
const [first, second] = [call("a", '{"city": "São Paulo", "days": 12}'), call("b", '{"city": "Oslo"}')];

const TEXT = "Paris: we'LL pay  $1234567, it's (2+30)!\n\n  Ça va? 是的 😀\n\tif x:\n    y";
const CHATS = {
  text: { messages: [user(TEXT), assistant("Yes."), user("Why?")] },
  tools: { tools, messages: [user("Go.")] },
  schema: { responseSchema: parameters, messages: [system("Be brief."), user("Go.")] },
  loop: {
    tools,
    responseSchema: { type: "integer" },
    messages: [
      system("Be brief."),
      user("Go."),
      assistant("", { tool_calls: [first] }),
      tool("3", { tool_call_id: "a" }),
    ],
  },
  "two calls": {
    tools,
    messages: [
      ...[user("Go."), assistant("", { tool_calls: [first, second] })],
      ...["a", "b"].map((id) => tool(id, { tool_call_id: id })),
    ],
  },
};

/** Transformers.js takes a call's arguments as an object, as transformers does. */
const withObjects = (messages) =>
  JSON.parse(JSON.stringify(messages), (key, value) => (key === "arguments" ? JSON.parse(value) : value));

const FIND_TEMPLATES = `
from importlib.util import find_spec
from huggingface_hub import hf_hub_download
print(find_spec("trl").submodule_search_locations[0])
print(hf_hub_download("HuggingFaceTB/SmolLM3-3B", "chat_template.jinja"))`;

describe.runIf(interpreter && hasLlama)("exports", () => {
  let [trl, smollm3] = [];
  beforeAll(() => {
    [trl, smollm3] = execFileSync(interpreter, ["-c", FIND_TEMPLATES], { encoding: "utf8" }).split("\n");
  });

  async function setUp(model, ...flags) {
    const dir = project();
    const template = readFileSync(model.file ? join(trl, "chat_templates", `${model.file}.jinja`) : smollm3, "utf8");
    await writeFamily(join(dir, "model"), { ...model, template }, TEXT);
    const policy = await onnxPolicy({ model: join(dir, "model"), arithmetic: "float32" }).open({ seed: 0, log });
    onTestFinished(() => policy.close());
    const { serving } = await aglJson(dir, ["export", "--run", "model", "--out", "out", ...flags]);

    async function expectPrompts(promptOf) {
      for (const [name, chat] of Object.entries(CHATS)) {
        const [theirs, ours] = [await promptOf(chat), await policy.encodeChat(chat)];
        const spell = async (ids) => (await policy.parseReply(ids, { messages: [] })).content;
        expect.soft(await spell(theirs), name).toBe(await spell(ours));
        expect(theirs, name).toEqual(ours);
      }
    }
    return { dir, policy, serving, expectPrompts, prompt: await policy.encode(TEXT) };
  }

  /** The largest difference in log-prob, over the likeliest next tokens. The server fails on a reply that is no text. */
  async function gapIn(server, policy, prompt) {
    const reply = await server.post("/completion", { prompt, n_predict: 1, n_probs: 20, grammar: 'root ::= "a"' });
    const [{ top_logprobs: likeliest }] = reply.completion_probabilities;
    const scores = await policy.logprobs(likeliest.map(({ id }) => ({ prompt, response: [id] })));
    expect(likeliest).toHaveLength(20);
    return Math.max(...likeliest.map(({ logprob }, i) => Math.abs(logprob - scores[i].logprobs[0])));
  }

  test.each(FAMILIES)("$family has the same prompts and log-probs in llama-server", async (model) => {
    const { dir, policy, serving, expectPrompts, prompt } = await setUp(model, "--format", "gguf");
    const server = await startLlama(dir, serving["llama.cpp"], EXACT);
    expect(await gapIn(server, policy, prompt)).toBeLessThan(2e-3);
    await expectPrompts(server.promptOf);
  });

  test("8 bits move the log-probs a little", async () => {
    const { dir, policy, serving, prompt } = await setUp(FAMILIES[2], "--format", "gguf", "--weights", "int8");
    const server = await startLlama(dir, serving["llama.cpp"], EXACT);
    expect(await gapIn(server, policy, prompt)).toBeLessThan(0.1);
  });

  test.each(FAMILIES)("$family has the same prompts and replies in Transformers.js, in a batch", async (model) => {
    const { dir, policy, expectPrompts, prompt } = await setUp(model, "--format", "onnx");
    const { tokenizer, model: theirs } = await pipeline("text-generation", join(dir, "out"));
    onTestFinished(() => theirs.dispose());

    const prompts = [prompt, prompt.slice(0, 9)];
    const padded = (of) => {
      const rows = prompts.flatMap((ids) => [...Array(prompt.length - ids.length).fill(0), ...ids.map(of)]);
      return new Tensor("int64", rows.map(BigInt), [2, prompt.length]);
    };
    const inputs = { input_ids: padded((id) => id), attention_mask: padded(() => 1) };
    const replies = (await theirs.generate({ ...inputs, do_sample: false, max_new_tokens: 12 })).tolist();
    for (const [row, ids] of prompts.entries()) {
      const { tokens } = await policy.sample({ prompt: ids, temperature: 0, maxTokens: 12 });
      expect(replies[row].slice(prompt.length).slice(0, tokens.length).map(Number)).toEqual(tokens);
    }
    const [logits] = (await theirs(inputs)).logits.tolist();
    const [{ logprobs }] = await policy.logprobs([{ prompt: prompt.slice(0, 1), response: prompt.slice(1) }]);
    for (const [i, logprob] of logprobs.entries()) {
      const total = logits[i].reduce((sum, logit) => sum + Math.exp(logit), 0);
      expect(logits[i][prompt[i + 1]] - Math.log(total)).toBeCloseTo(logprob, 3);
    }

    await expectPrompts(({ messages, tools, responseSchema: response_schema }) => {
      const options = { tools, response_schema, add_generation_prompt: true, return_tensor: false };
      return tokenizer.apply_chat_template(withObjects(messages), options).input_ids;
    });
  });
});
