// Span names and attribute keys are Agent Lightning's, so that each framework reads the other's traces.
import { AglError, type Attributes, createSpan, failureOf, isObject, type NewSpan, parseOptions } from "@agl/types";
import { isSpanContextValid, trace } from "@opentelemetry/api";
import { z } from "zod";
import { exceptionAttributes, flattenExactly, isPlainObject } from "./attributes.js";
import { activeRecording, type Recording } from "./recording.js";
import { inSpan } from "./scope.js";

const ANNOTATION = "agentlightning.annotation";
const OBJECT = "agentlightning.object";
const OPERATION = "agentlightning.operation";

const emitSchema = z.strictObject({
  attributes: z.custom<object>(isObject, "expected an object").default({}).describe("Added to the span, flattened."),
  propagate: z.boolean().default(true).describe("False builds the span without recording it, which needs no rollout."),
});
const rewardSchema = emitSchema.extend({ primaryKey: z.string().default("primary") });
const operationSchema = emitSchema.extend({ name: z.string().optional() });
export type EmitOptions = z.input<typeof emitSchema>;

/** Reports a reward. Of several named numbers, `primaryKey` says which is the reward; the others are only logged. */
export function emitReward(
  reward: number | boolean | Record<string, number | boolean>,
  options: z.input<typeof rewardSchema> = {},
): NewSpan {
  const { primaryKey, ...rest } = parseOptions("emitReward()", rewardSchema, options);
  const named = Object.entries(isObject(reward) ? reward : { [primaryKey]: reward });
  const primary = named.find(([name]) => name === primaryKey);
  if (!primary) {
    throw invalid(`emitReward() needs a \`primaryKey\` that is one of: ${named.map(([name]) => name).join(", ")}.`);
  }
  const parts = [primary, ...named.filter((part) => part !== primary)].map(([name, value]) => {
    if (typeof value === "boolean" || Number.isFinite(value)) return { name, value: Number(value) };
    throw invalid(
      `The reward \`${name}\` is ${typeof value === "number" ? value : "not a number"}. Give a finite number.`,
    );
  });
  return emit("emitReward()", ANNOTATION, flattenExactly({ "agentlightning.reward": parts }), rest);
}

export function emitAnnotation(annotation: object, options?: EmitOptions): NewSpan {
  if (!isObject(annotation)) throw invalid("emitAnnotation() takes an object. For text, call emitMessage().");
  return emit("emitAnnotation()", ANNOTATION, flattenExactly(annotation), options);
}

export function emitMessage(text: string, options?: EmitOptions): NewSpan {
  if (typeof text !== "string") throw invalid("emitMessage() takes a string. For other values, call emitObject().");
  return emit("emitMessage()", "agentlightning.message", { "agentlightning.message.body": text }, options);
}

/** Records bytes, or any value that JSON can hold. */
export function emitObject(value: unknown, options?: EmitOptions): NewSpan {
  return emit("emitObject()", OBJECT, flattenExactly({ [OBJECT]: encodeObject(value) }), options);
}

/** Records an error that the agent caught. It does not fail the attempt. */
export function emitException(error: unknown, options?: EmitOptions): NewSpan {
  const attributes = { ...exceptionAttributes(error), "exception.escaped": true };
  return emit("emitException()", "agentlightning.exception", attributes, options);
}

/** Wraps a function, sync or async, so that each call is a span with its arguments and its result or error. */
export function operation<This, Args extends unknown[], Result>(
  work: (this: This, ...args: Args) => Result,
  options: z.input<typeof operationSchema> = {},
): (this: This, ...args: Args) => Result {
  if (typeof work !== "function") throw invalid("operation() takes the function first: operation(work, { name }).");
  const { name = work.name, attributes, propagate } = parseOptions("operation()", operationSchema, options);
  if (!propagate) return work;
  return function (...args) {
    // A lone object is JavaScript's way to name arguments.
    const input = args.length === 1 && isPlainObject(args[0]) ? args[0] : { args: { ...args } };
    const atStart = { [OPERATION]: { name, input }, ...attributes };
    const atEnd = (output: unknown) => ({ [OPERATION]: { output } });
    return inSpan(recordingFor(`The operation "${name}"`), OPERATION, atStart, () => work.apply(this, args), atEnd);
  };
}

/** These spans bypass the provider, whose sampler must not be able to drop a reward. */
function emit(owner: string, name: string, own: Attributes, options: EmitOptions = {}): NewSpan {
  const { attributes, propagate } = parseOptions(owner, emitSchema, options);
  const recording = propagate ? recordingFor(owner) : undefined;
  const ref = recording?.ref ?? { rolloutId: "", attemptId: "" };
  const span = createSpan(ref, name, { ...flattenExactly(attributes), ...own });
  const parent = trace.getActiveSpan()?.spanContext();
  if (parent && isSpanContextValid(parent)) Object.assign(span, { traceId: parent.traceId, parentId: parent.spanId });
  recording?.add(span);
  return span;
}

function recordingFor(owner: string): Recording {
  const recording = activeRecording();
  if (recording) return recording;
  const remedy = "Call it from an agent that AGL runs with otelTracer(), or pass `propagate: false`.";
  throw new AglError("AGL_CONFLICT", `${owner} was called outside a traced rollout. ${remedy}`);
}

/** The type names are Python's. */
function encodeObject(value: unknown): { type: string; literal: string } | { type: string; json: string } {
  if (typeof value === "string") return { type: "str", literal: value };
  if (typeof value === "boolean") return { type: "bool", literal: value ? "True" : "False" };
  if (typeof value === "bigint" || Number.isSafeInteger(value)) return { type: "int", literal: String(value) };
  if (typeof value === "number") return { type: "float", literal: String(value) };
  if (value instanceof Uint8Array) return { type: "bytes", literal: Buffer.from(value).toString("base64") };
  const type = Array.isArray(value) ? "list" : isObject(value) ? "dict" : "NoneType";
  try {
    return { type, json: JSON.stringify(value) ?? "null" };
  } catch (cause) {
    throw invalid(`emitObject() takes a value that JSON can hold: ${failureOf(cause).message}`, { cause });
  }
}

const invalid = (message: string, options?: ErrorOptions) => new AglError("AGL_INVALID_INPUT", message, options);
