import { join } from "node:path";
import { readSafetensors } from "@agl/gpu-core";
import { readImage } from "@agl/utils";
import { expect } from "vitest";
import { expectClose, expectSameGradient, fixture, gradientOf, readJson } from "./support.js";

/** A user's message. A part with a picture's name is that picture. */
export async function chatOf(...parts) {
  const message = { role: "user", content: "", images: [] };
  for (const part of parts) {
    if (!/\.(png|jpg)$/.test(part)) message.content += part;
    else message.images.push({ ...(await readImage(fixture("smolvlm/pictures", part))), at: message.content.length });
  }
  return { messages: [message] };
}

/** Compares a policy with what record_vision.py wrote in `dir`. All the rows go through as one tree. */
export async function expectRecordedVision(policy, dir, tolerance) {
  const { imageToken, rows: recorded } = readJson(dir, "expected.json");
  const rows = [];
  for (const row of recorded) {
    const prompt = await policy.encodeChat(await chatOf(...row.parts));
    expect(prompt.map((token) => (token >= 2 ** 52 ? imageToken : token))).toEqual(row.prompt);
    rows.push({ ...row, prompt });
  }
  const loss = ({ logprobs }, row) => {
    expectClose(logprobs, row.logprobs, tolerance, row.parts.join());
    return { value: 0, dLogprobs: row.response.map(() => 1) };
  };
  const gradient = await gradientOf(policy, () => policy.forwardBackward(rows, loss));
  const expected = Object.entries(await readSafetensors(join(dir, "gradients.safetensors")));
  expectSameGradient(gradient, Object.fromEntries(expected.map(([name, { data }]) => [name, data])), 4 * tolerance);
}
