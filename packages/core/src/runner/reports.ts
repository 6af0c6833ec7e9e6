import { inspect } from "node:util";
import { isScore, returnedSpan } from "@agl/runs/internal";
import {
  type AgentContext,
  AglError,
  type AttemptRef,
  createSpan,
  isObject,
  jsonSchema,
  type NewSpan,
  parseOptions,
  rewardSpan,
  type Store,
} from "@agl/types";
import { z } from "zod";

const rewardSchema = z.union([z.number(), z.boolean().transform(Number)], "expected a finite number or a boolean");
const metricsSchema = z.record(z.string(), z.number());
const detailSchema = z.strictObject({ parts: metricsSchema.optional(), reason: z.string().optional() });
const resultSchema = z.strictObject({
  reward: rewardSchema.nullish(),
  output: jsonSchema.optional(),
  metrics: metricsSchema.optional(),
});

/** Stores what one attempt's agent reports, in the order reported, whether or not the agent awaits each write. */
export class Reports {
  #writes: Promise<unknown> = Promise.resolve();
  #isOpen = true;

  constructor(
    private readonly store: Pick<Store, "appendSpans">,
    private readonly ref: AttemptRef,
  ) {}

  readonly reward: AgentContext["reward"] = (value, detail = {}) =>
    this.#report(() => [
      rewardSpan(this.ref, checkReward(value, "reported"), parseOptions("ctx.reward()", detailSchema, detail)),
    ]);

  readonly observe: AgentContext["observe"] = (text) =>
    this.#report(() => [createSpan(this.ref, "agl.observation", { "agl.observation.text": String(text) })]);

  /** The agent has returned, which is its last word: what a stray timer or promise reports later is dropped. */
  readonly close = () => {
    this.#isOpen = false;
  };

  /** Stores what the agent returned. Rejects if this or any earlier write failed. */
  finish(returned: unknown): Promise<void> {
    this.close();
    return this.#write(() => {
      if (returned === null || returned === undefined) return [];
      if (!isObject(returned)) return [rewardSpan(this.ref, checkReward(returned, "returned"))];
      const { reward, ...rest } = parseOptions("The agent's result", resultSchema, returned);
      const spans = typeof reward === "number" ? [rewardSpan(this.ref, checkReward(reward, "returned"))] : [];
      if (rest.output === undefined && rest.metrics === undefined) return spans;
      return [returnedSpan(this.ref, rest), ...spans];
    });
  }

  #report(build: () => NewSpan[]): Promise<void> {
    return this.#isOpen ? this.#write(build) : Promise.resolve();
  }

  #write(build: () => NewSpan[]): Promise<void> {
    const write = this.#writes.then(async () => {
      const spans = build();
      if (spans.length > 0) await this.store.appendSpans(spans);
    });
    write.catch(() => {}); // `finish` reports it.
    this.#writes = write;
    return write;
  }
}

function checkReward(value: unknown, verb: string): number {
  const { data } = rewardSchema.safeParse(value);
  if (isScore(data)) return data;
  const problem = `The agent ${verb} ${inspect(value, { maxStringLength: 60, maxArrayLength: 3, depth: 0 })} as its reward.`;
  throw new AglError("AGL_INVALID_INPUT", `${problem} A reward is a finite number within ±2⁵³, or a boolean.`);
}
