import { AglError, type ErrorCode, failureOf } from "@agl/types";
import { z } from "zod";

const TIMEOUT_MS = 120_000;

const refusalSchema = z.object({ error: z.object({ code: z.string().startsWith("AGL_"), message: z.string() }) });

export const clientSchema = z.strictObject({
  url: z.url({ protocol: /^https?$/, error: "expected a URL that starts with http:// or https://" }),
  token: z.string().min(1).optional(),
});

/** Calls a route, such as "POST /mem/add", and checks the reply. */
export type Ask = <Reply>(route: string, reply: z.ZodType<Reply>, body?: unknown) => Promise<Reply>;

/** A client of the server that `command` starts. */
export function connect(command: string, { url, token }: z.output<typeof clientSchema>): Ask {
  const headers = { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) };
  // Only the origin is shown, since the path may hold a token.
  const unavailable = (problem: string, cause?: unknown) =>
    new AglError("AGL_UNAVAILABLE", `${new URL(url).origin} ${problem}. Check that \`${command}\` runs there.`, {
      cause,
    });

  return async (route, reply, body) => {
    const [method, path] = route.split(" ");
    const request = { method, headers, body: JSON.stringify(body), signal: AbortSignal.timeout(TIMEOUT_MS) };
    const response = await fetch(`${url.replace(/\/+$/, "")}${path}`, request).catch((error) => {
      throw unavailable(`did not answer (${failureOf(error.cause ?? error).message})`, error);
    });
    const value: unknown = await response.json().catch(() => undefined);
    const parsed = reply.safeParse(value);
    if (response.ok && parsed.success) return parsed.data;
    const refusal = refusalSchema.safeParse(value).data?.error;
    if (refusal) throw new AglError(refusal.code as ErrorCode, refusal.message);
    throw unavailable(`gave an unknown reply to ${route} (HTTP ${response.status})`);
  };
}
