import type { ServerResponse } from "node:http";
import type { Failure } from "@agl/types";
import { sendJson } from "../body.js";

const STATUSES: Record<string, number> = {
  AGL_INVALID_INPUT: 400,
  AGL_CONTEXT_LENGTH: 400,
  AGL_UNSUPPORTED: 400,
  AGL_UNAUTHORIZED: 401,
  AGL_NOT_FOUND: 404,
  // Not 409, which SDKs retry.
  AGL_CANCELLED: 410,
  AGL_TOO_LARGE: 413,
  AGL_BUSY: 429,
  AGL_UPSTREAM: 502,
  AGL_UNAVAILABLE: 503,
};

const TYPES: Record<number, string> = {
  401: "authentication_error",
  404: "not_found_error",
  413: "request_too_large",
  429: "rate_limit_error",
};

const statusOf = ({ code }: Failure) => STATUSES[code] ?? 500;

/** Whether the fault lies with the request, in which case telling the agent is enough. */
export const isExpected = (failure: Failure) => statusOf(failure) < 500;

export function sendFailure(response: ServerResponse, failure: Failure, shape: "openai" | "anthropic"): void {
  const { message } = failure;
  const status = statusOf(failure);
  const type = TYPES[status] ?? (status < 500 ? "invalid_request_error" : "api_error");
  const code = failure.code === "AGL_CONTEXT_LENGTH" ? "context_length_exceeded" : failure.code;
  const body =
    shape === "anthropic"
      ? { type: "error", error: { type, message } }
      : { error: { message, type, param: null, code } };
  // The gateway has already retried a hosted model, and the SDK's retries would multiply with its own.
  if (failure.code === "AGL_UPSTREAM") response.setHeader("x-should-retry", "false");
  sendJson(response, status, body);
}
