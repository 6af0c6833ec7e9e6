import { memoryStore } from "@agl/store-memory";
import { createSpan } from "@agl/types";
import { parseImage } from "@agl/utils";
import fc from "fast-check";
import { expect } from "vitest";
import { png } from "../../packages/utils/test/pictures.js";

// Few names, so that calls meet: a rollout is deleted and made again, a span or a claim is repeated.
const oneOf = fc.constantFrom;
const [id, attemptId, name] = [oneOf("a", "b", "__proto__"), oneOf("1", "2", "3"), oneOf("x", "y")];
const few = (item) => fc.array(item, { minLength: 1, maxLength: 3 });
const some = (fields, ...requiredKeys) => fc.record(fields, { requiredKeys, noNullPrototype: true });
const ref = fc.record({ rolloutId: id, attemptId });
const status = oneOf("queuing", "running", "succeeded", "cancelled");
const config = fc.constant({ maxAttempts: 2, retryCondition: ["failed"] });
const span = fc.tuple(ref, name).map(([ref, spanId]) => ({ ...createSpan(ref, "step", {}), spanId }));
const IMAGES = [parseImage(png(0)), parseImage(png(1))];

const ARGUMENTS = {
  enqueue: [few(some({ id, input: fc.nat(), queue: name, priority: fc.nat(1), runId: name, config }, "id", "input"))],
  claim: [some({ attemptId, limit: fc.nat(2), queue: name, requestId: name, workerId: name }, "attemptId")],
  heartbeat: [few(ref)],
  updateAttempt: [ref, some({ status: oneOf("running", "failed", "succeeded") }, "status")],
  updateRollout: [id, some({ status, queue: name, priority: fc.nat(1) })],
  deleteRollouts: [few(id)],
  appendSpans: [few(span)],
  reserveSequence: [id],
  putImages: [id, few(oneOf(...IMAGES))],
  getImages: [fc.constant(IMAGES.map(({ hash }) => hash))],
  putResources: [fc.constant({}), some({ id: name }, "id")],
  listRollouts: [some({ ids: few(id), statuses: few(status), runId: name, offset: fc.nat(1) })],
  listSpans: [id],
  listResources: [],
  listWorkers: [],
  statistics: [],
};
const callsOf = (...methods) => methods.map((method) => fc.tuple(fc.constant(method), ...ARGUMENTS[method]));
const call = fc.oneof(...callsOf(...Object.keys(ARGUMENTS), "enqueue", "enqueue", "claim", "appendSpans"));

/** The calls of a turn are made together, so they share a transaction. */
async function answersOf(store, turns) {
  const answers = [];
  for (const calls of turns) {
    answers.push(await Promise.all(calls.map(([method, ...args]) => store[method](...args).catch(String))));
  }
  await store.close();
  return JSON.parse(JSON.stringify(answers, (key, value) => (key.endsWith("Time") ? value !== null : value)));
}

/** Random calls get the same answers from a new store as from the one in memory. */
export function agreesWithMemory(create, numRuns) {
  const turns = fc.array(fc.array(call, { maxLength: 12 }), { minLength: 10, maxLength: 20 });
  const property = fc.asyncProperty(turns, async (turns) => {
    expect(await answersOf(create(), turns)).toEqual(await answersOf(memoryStore(), turns));
  });
  return fc.assert(property, { seed: 1, numRuns, endOnFailure: true });
}
