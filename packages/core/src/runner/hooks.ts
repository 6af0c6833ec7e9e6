import { failureOf, type Logger, type Rollout, type Span, type Tracer } from "@agl/types";
import { z } from "zod";
import { aFunction } from "../shapes.js";

export interface HookEvent {
  rollout: Rollout;
  tracer: Tracer;
}

const hook = <Event>() => aFunction<(event: Event) => unknown>().optional();
const shape = {
  onRolloutStart: hook<HookEvent>(),
  /** Spans started from here to `onTraceEnd` are traced. */
  onTraceStart: hook<HookEvent>(),
  /** Skipped when the agent throws. */
  onTraceEnd: hook<HookEvent>(),
  onRolloutEnd: hook<HookEvent & { spans: Span[] }>(),
};
const literalSchema = z.strictObject(shape);
export type Hooks = z.input<typeof literalSchema>;

// A class instance is kept whole, since its methods may need its other fields.
const instanceSchema = z.custom<Hooks>(
  (value) => value?.constructor !== Object && Object.keys(shape).some((name) => name in Object(value)),
);
const oneSchema = z.union([instanceSchema, literalSchema]);

export const hooksSchema = z
  .union([oneSchema, z.array(oneSchema)])
  .default([])
  .transform((hooks) => [hooks].flat());

/** Runs the hooks one at a time, in order. A hook's error is logged and changes nothing. */
export async function fire<Name extends keyof Hooks>(
  hooks: readonly Hooks[],
  name: Name,
  event: Parameters<NonNullable<Hooks[Name]>>[0],
  log: Logger,
): Promise<void> {
  for (const set of hooks) {
    try {
      await (set[name] as ((input: typeof event) => unknown) | undefined)?.call(set, event);
    } catch (error) {
      log.error(`The hook ${name} threw on rollout ${event.rollout.id}: ${failureOf(error).message}`);
    }
  }
}
