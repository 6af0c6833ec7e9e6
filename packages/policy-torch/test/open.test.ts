// What is refused before Python is needed. The rest is tested in e2e/torch.
import { expect, test } from "vitest";
import { fixture, log, tinyModel } from "../../policy-onnx/test/support.js";
import { torchPolicy } from "../src/index.js";

const model = tinyModel();
const open = (options, context = {}) => torchPolicy({ model, ...options }).open({ seed: 0, log, ...context });
/** A node on which this program runs in place of Python. */
const running = (program) => ({ nodes: [[process.execPath, "--eval", program]], host: "127.0.0.1" });

test.each([
  [{ python: "no-such-python" }, "AGL_NOT_FOUND", /needs `no-such-python`.*pip install -r .*requirements.txt/],
  [running("console.error('Permission denied.')"), "AGL_UNAVAILABLE", /Check `nodes`.*\nPermission denied.$/s],
  [{ model: tinyModel("smollm2", { quantization_config: {} }) }, "AGL_UNSUPPORTED", /is quantised/],
  [{ from: fixture("llama3", "adapter"), lora: { rank: 3 } }, "AGL_INVALID_OPTION", /"rank":2.*Set `lora` to match/],
])("does not open with bad options (%#)", async (options, code, message) => {
  await expect(open(options)).rejects.toMatchObject({ code, message: expect.stringMatching(message) });
});

test("hangs up on a caller with the wrong token", async () => {
  const program = `
    const { name, trainer } = JSON.parse(require("fs").readFileSync(0, "utf8"));
    const socket = require("net").connect(trainer).on("data", () => console.error("Served."));
    socket.on("close", () => console.error("Refused.")).write(JSON.stringify({ name, token: "wrong" }) + "\\n");`;
  await expect(open(running(program))).rejects.toThrow(/ends:\nRefused.$/);
});

test("stops waiting for a node when it is cancelled", async () => {
  const stop = new AbortController();
  const context = { signal: stop.signal, log: { ...log, debug: () => stop.abort() } };
  const opening = open(running("console.log('Up.'); setInterval(() => {}, 1000)"), context);
  await expect(opening).rejects.toMatchObject({ code: "AGL_CANCELLED" });
});

test("names a misspelt option at once, and does not record vLLM's key", () => {
  expect(() => torchPolicy({ model, lora: { rnak: 4 } })).toThrow(/Did you mean `lora.rank`/);
  const { options } = torchPolicy({ model, vllm: { urls: ["http://127.0.0.1:8000/v1/"], apiKey: "secret" } });
  expect(options.vllm).toEqual({ urls: ["http://127.0.0.1:8000"] });
});
