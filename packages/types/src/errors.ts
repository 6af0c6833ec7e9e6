import { z } from "zod";
import { isObject } from "./json.js";
import { redact } from "./secrets.js";

/** The codes that cross package boundaries. A package or plugin may add its own. */
export type ErrorCode =
  | "AGL_INVALID_OPTION" // a config key, option or flag is wrong
  | "AGL_INVALID_INPUT" // a file, request or record is malformed or past a limit
  | "AGL_NOT_FOUND" // a named file, model or record does not exist
  | "AGL_UNSUPPORTED" // well formed, but of an architecture or format version that this release cannot use
  | "AGL_UNAUTHORIZED"
  | "AGL_CONFLICT" // a port or folder is in use, or a record's state forbids the change
  | "AGL_UNAVAILABLE" // a server, device or worker cannot be reached
  | "AGL_STORAGE" // a write failed, as on a full disk
  | "AGL_CONTEXT_LENGTH"
  | "AGL_MISSING_TOKENS"
  | "AGL_CANCELLED"
  | "AGL_TIMEOUT"
  | (`AGL_${string}` & {});

/**
 * AGL's one error class, since subclasses survive neither HTTP nor worker threads.
 * Programs branch on `code`; the message tells a person the cause and the remedy.
 */
export class AglError extends Error {
  override readonly name = "AglError";

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }

  /** Use this in place of `instanceof`, which fails when a project holds two copies of this package. */
  static is(error: unknown, code?: ErrorCode): error is AglError {
    if (!(error instanceof Error) || error.name !== "AglError") return false;
    return code === undefined || (error as AglError).code === code;
  }
}

export const failureSchema = z.object({
  code: z.string(),
  message: z.string(),
  stack: z.string().optional(),
  cause: z.string().optional(),
});
/** An error as plain data. Only one that an agent threw keeps its `stack`, and those of its `cause`s. */
export type Failure = z.output<typeof failureSchema>;

/** Every error that is stored or logged passes through here, which is why its secrets are hidden here. */
export function failureOf(error: unknown, fallbackCode: ErrorCode = "AGL_INTERNAL"): Failure {
  if (AglError.is(error)) return { code: error.code, message: redact(error.message) };
  return { code: fallbackCode, message: redact(textOf(error instanceof Error ? error.message : error)) };
}

/** Anything can be thrown, and `String` says nothing of a plain object, or throws on it. */
function textOf(thrown: unknown): string {
  if (typeof thrown !== "object") return String(thrown);
  try {
    // Errors from another realm, and those that some SDKs throw, have a message and are no `Error`.
    return isObject(thrown) && typeof thrown.message === "string" ? thrown.message : JSON.stringify(thrown);
  } catch {
    return "An object was thrown that cannot be shown.";
  }
}
