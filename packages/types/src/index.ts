export type { Agent, AgentContext, AgentResult, Llm, Tracer } from "./agent.js";
export type {
  Adapter,
  Algorithm,
  AlgorithmContext,
  AlgorithmInputs,
  Evaluation,
  Group,
  LaunchOptions,
  Plan,
  RewardFunction,
  RolloutResult,
  Triplet,
} from "./algorithm.js";
export { type Call, readCall } from "./call.js";
export type { Chat, ChatMessage, Constraint, Image, PlacedImage, Tool, ToolCall, ToolChoice } from "./chat.js";
export type { Abortable, Logger, Metrics, Tokens } from "./common.js";
export type { Environment, Episode, Observation } from "./environment.js";
export { AglError, type ErrorCode, type Failure, failureOf } from "./errors.js";
export {
  isObject,
  type Json,
  type JsonObject,
  jsonObjectSchema,
  jsonSchema,
} from "./json.js";
export type { Embedder, Memory, Tip } from "./memory.js";
export { parseOptions } from "./options.js";
export { definePlugin, type Plugin } from "./plugin.js";
export type {
  Loss,
  OpenOptions,
  OptimOptions,
  Policy,
  PolicyPlugin,
  Row,
  Sample,
  SampleRequest,
  Sampler,
  Scores,
  TokenSet,
} from "./policy.js";
export type { Answered, Asked, Feedback, Recorder } from "./recorder.js";
export type { LlmResource, Resources, ResourcesRecord } from "./resources.js";
export { readReward } from "./reward.js";
export {
  type Attempt,
  type AttemptRef,
  type AttemptStatus,
  isFinished,
  type Mode,
  type Rollout,
  type RolloutConfig,
  type RolloutStatus,
  type Sampling,
} from "./rollout.js";
export { hideKey, isSecret } from "./secrets.js";
export { type Attributes, createSpan, type NewSpan, type Span } from "./span.js";
export type { ClaimOptions, RolloutQuery, RolloutRequest, Store, Worker } from "./store.js";
export type { TrackedRun, Tracker, TrackerWriter } from "./tracker.js";
