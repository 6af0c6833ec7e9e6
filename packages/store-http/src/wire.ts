// What the server and its client agree on.
import { unescape as unescapeSegment } from "node:querystring";
import type { AglError } from "@agl/types";
import { z } from "zod";

/** The native protocol is `POST /v1/store/<method>`, with the method's arguments as a JSON array. */
export const NATIVE_PATH = "/v1/store";

/** A reply with its status. `POST /v1/store/batch` takes `[method, arguments]` pairs, and gives one of these for each. */
export interface Answer {
  status: number;
  result?: unknown;
  error?: Pick<AglError, "code" | "message">;
}

export const tokenSchema = z.string().regex(/^[!-~]+$/, "expected printable ASCII with no spaces");

/** A client that cannot send a header gives its token as the path prefix `/t/<token>`. */
export function splitToken(path: string): { token: string | undefined; path: string } {
  const [, token, rest = path] = /^\/t\/([^/]+)(.*)$/.exec(path) ?? [];
  return { token: token && unescapeSegment(token), path: rest };
}
