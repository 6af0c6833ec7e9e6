import { createHmac } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { unescape as decode } from "node:querystring";
import { AglError, type AttemptRef, type Llm, type LlmResource } from "@agl/types";
import { sameSecret } from "@agl/utils/http";

// Who is calling is written into URLs and keys by `bindLlm`, and read back by `identify`.

const PATH = /^(?:\/t\/([^/]+))?(?:\/rollout\/([^/]+)\/attempt\/([^/]+))?(?:\/agent\/([^/]+))?(?:\/v1)*(.*?)\/?$/;
const ATTEMPT_KEY = /^agl\.([\w-]*)\.([\w-]*)\.[\w-]+$/;
/** SDKs refuse to start without a key, even for a server that needs none. */
const NO_KEY = "none";

/** Gives an attempt its own URL and key at a `proxy_llm`. A plain `llm` is used as it is, and records nothing. */
export function bindLlm({ resourceType, endpoint, apiKey: secret, model }: LlmResource, ref: AttemptRef): Llm {
  if (resourceType === "llm") {
    const llm: Llm = { baseURL: endpoint, apiKey: secret || NO_KEY, model, as: () => llm };
    return llm;
  }
  const apiKey = secret ? attemptKey(secret, ref) : NO_KEY;
  const attempt = `/rollout/${encodeURIComponent(ref.rolloutId)}/attempt/${encodeURIComponent(ref.attemptId)}`;
  const at = (path: string): Llm => ({
    baseURL: endpoint.replace(/(\/v1)?\/?$/, `${path}$1`),
    apiKey,
    model,
    as(agent) {
      // A URL loses a segment that is empty or only dots.
      if (typeof agent === "string" && /[^.]/.test(agent)) return at(`${attempt}/agent/${encodeURIComponent(agent)}`);
      throw new AglError("AGL_INVALID_OPTION", 'llm.as() needs the name of a role, as in llm.as("planner").');
    },
  });
  return at(attempt);
}

/** The key names its attempt and is signed, so the gateway needs no table of keys. */
function attemptKey(secret: string, { rolloutId, attemptId }: AttemptRef): string {
  const name = [rolloutId, attemptId].map((id) => Buffer.from(id).toString("base64url")).join(".");
  return `agl.${name}.${createHmac("sha256", secret).update(name).digest("base64url")}`;
}

/** The path with the caller's prefixes and `/v1` removed, such as `/chat/completions`. */
export function routeOf(request: IncomingMessage): string {
  return readPath(request).route;
}

export function identify(request: IncomingMessage, secret: string): { ref: AttemptRef; agent: string | null } {
  const header = (name: string) => request.headers[name]?.toString();
  const path = readPath(request);
  const key = path.token ?? header("x-api-key") ?? header("authorization")?.replace(/^bearer +/i, "") ?? "";
  const ref = path.ref ?? attemptNamedBy(key);
  const remedy = "Give the client the `llm.baseURL` and `llm.apiKey` that this rollout received.";
  if (!ref) throw new AglError("AGL_INVALID_INPUT", `Neither the URL nor the API key names a rollout. ${remedy}`);
  if (!sameSecret(key, attemptKey(secret, ref)) && !sameSecret(key, secret)) {
    throw new AglError("AGL_UNAUTHORIZED", `The API key is not that of rollout ${ref.rolloutId}. ${remedy}`);
  }
  return { ref, agent: agentOf(request) };
}

/** The role that a caller has named, if any. */
export function agentOf(request: IncomingMessage): string | null {
  return request.headers["x-agl-agent"]?.toString() || readPath(request).agent || null;
}

function readPath({ url = "" }: IncomingMessage) {
  const [, token, rolloutId, attemptId, agent, route = ""] = PATH.exec(url.replace(/\?.*/, "")) ?? [];
  const ref = rolloutId && attemptId ? { rolloutId: decode(rolloutId), attemptId: decode(attemptId) } : undefined;
  return { token, ref, agent: agent && decode(agent), route };
}

function attemptNamedBy(key: string): AttemptRef | undefined {
  const [rolloutId, attemptId] = (ATTEMPT_KEY.exec(key) ?? []).slice(1).map((id) => Buffer.from(id, "base64url"));
  return rolloutId && attemptId && { rolloutId: rolloutId.toString(), attemptId: attemptId.toString() };
}
