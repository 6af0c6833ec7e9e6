import { execFileSync } from "node:child_process";
import { tripletAdapter } from "@agl/adapter-triplet";
import { createSpan } from "@agl/types";
import { randomStream, shuffled } from "@agl/utils";
import { describe, expect, test } from "vitest";
import { python } from "./support/needs.js";

const interpreter = python("AGL_TEST_LIGHTNING_PYTHON", "agentlightning");

const ADAPT = `
import json, sys
from agentlightning import Span, TracerTraceToTriplet

def adapt(spans, agent_match):
    spans = [
        Span.from_attributes(attributes=s["attributes"], name=s["name"], span_id=s["spanId"], parent_id=s["parentId"],
                             start_time=s["startTime"], end_time=s["endTime"])
        for s in spans
    ]
    triplets = TracerTraceToTriplet(agent_match=agent_match).adapt(spans)
    return [{"prompt": t.prompt["token_ids"], "response": t.response["token_ids"], "reward": t.reward} for t in triplets]

print(json.dumps([adapt(**case) for case in json.load(sys.stdin)]))
`;

/** Nested agents, calls and rewards, shuffled, of which about a third have lost their parent to the root. */
function randomTrace(seed) {
  const random = randomStream(seed);
  const pick = (items) => items[Math.floor(random() * items.length)];
  const spans = [];

  function grow(parentId, startTime, endTime, depth) {
    const id = spans.length;
    const tokens = { prompt_token_ids: [id], response_token_ids: [id, id], "gen_ai.response.id": `response${id}` };
    const inner = [
      ["step", {}],
      ["agent", { "agent.name": pick(["writer", "critic"]) }],
    ];
    const reward = { "agentlightning.reward.0.name": "primary", "agentlightning.reward.0.value": id / 4 };
    const leaves = [
      ["openai.chat.completion", tokens],
      ["agentlightning.annotation", reward],
    ];
    const isLeaf = depth === 3 || (depth > 0 && random() < 0.4);
    const [name, attributes] = pick(isLeaf ? leaves : inner);
    const span = createSpan({ rolloutId: "r", attemptId: "a" }, name, attributes);
    spans.push({ ...span, sequenceId: id, spanId: `s${id}`, parentId, startTime, endTime });
    const third = (endTime - startTime) / 3;
    for (const start of isLeaf ? [] : [startTime, startTime + third, startTime + 2 * third]) {
      const [lead, overrun] = [random() * 0.2, 0.7 + random() * 0.29];
      grow(random() < 0.3 ? "s0" : `s${id}`, start + lead * third, start + overrun * third, depth + 1);
    }
  }

  grow(null, 1000, 2000, 0);
  return shuffled(spans, random);
}

describe.skipIf(!interpreter)("Agent Lightning 0.3's own adapter", () => {
  test("gives the same triplets as the fallback on 300 random traces", () => {
    const cases = Array.from({ length: 300 }, (_, seed) => ({
      spans: randomTrace(seed),
      agent_match: seed % 2 ? "writer" : null,
    }));
    const env = { ...process.env, LITELLM_LOCAL_MODEL_COST_MAP: "True" };
    const printed = execFileSync(interpreter, ["-c", ADAPT], { input: JSON.stringify(cases), encoding: "utf8", env });
    const theirs = JSON.parse(printed.trim().split("\n").at(-1));
    expect(theirs.flat().filter(({ reward }) => reward !== null).length).toBeGreaterThan(300);
    expect(
      cases.map(({ spans, agent_match }) => tripletAdapter({ agentMatch: agent_match }).adapt(spans)),
    ).toMatchObject(theirs);
  });
});
