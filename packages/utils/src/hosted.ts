// The client of a model behind someone else's OpenAI-compatible API.
import { AglError, type Chat, failureOf, hideKey, isObject, type Logger } from "@agl/types";
import ky from "ky";
import { z } from "zod";
import { writeJson } from "./exact-json.js";
import { toOpenAi } from "./images.js";
import { parseJson } from "./parse.js";

const FIRST_WAIT_MS = 500;
/** A server that asks for longer than this is out of quota, and waiting would only look like a hang. */
const MAX_WAIT_MS = 120_000;
const QUOTED_LENGTH = 500;

export const hostedModelSchema = z.strictObject({
  baseURL: z
    .url({ protocol: /^https?$/, error: "expected a URL such as https://api.openai.com/v1", abort: true })
    .refine((url) => !new URL(url).username && !new URL(url).password, "put the credentials in `apiKey`"),
  apiKey: z
    .string()
    .trim()
    .regex(/^[ -~]*$/, "expected one line of ASCII")
    .optional(),
  model: z.string().trim().min(1),
});
type HostedModel = z.output<typeof hostedModelSchema>;
type Server = Omit<HostedModel, "model">;

interface PostOptions {
  signal: AbortSignal;
  /** Further tries after a failure that may pass. Default 5. */
  retries?: number;
  /** Is told of each wait, at the debug level. */
  log?: Logger;
}

/** The last try. Status 0 means that no answer came, and `text` then says why. */
export interface HostedReply {
  status: number;
  text: string;
  retries: number;
  /** Unless it succeeded: the cause and the remedy, without the key. */
  problem?: string;
  /** Whether the same request may succeed later. */
  mayPass?: boolean;
}

/** Posts JSON to a route such as "/chat/completions". Only an abort makes it throw. */
export async function postToModel(
  server: Server,
  route: string,
  request: object,
  { signal, retries: limit = 5, log }: PostOptions,
): Promise<HostedReply> {
  const url = new URL(server.baseURL);
  url.pathname = url.pathname.replace(/\/*$/, route);
  const reply = { status: 0, text: "", retries: -1 };

  async function readOrRetry(response: Response) {
    // A body that breaks off throws here, and so is tried again as a broken connection is.
    Object.assign(reply, { status: response.status, text: await response.text() });
    const delay = retryAfter(response.headers);
    if (!mayPass(reply.status) || reply.retries === limit || (delay ?? 0) > MAX_WAIT_MS) return undefined;
    log?.debug(`${describe(server, reply)} Trying again.`);
    return ky.retry({ delay });
  }

  try {
    await ky.post(url, {
      body: writeJson(request),
      headers: {
        "content-type": "application/json",
        authorization: server.apiKey ? `Bearer ${server.apiKey}` : undefined,
      },
      // The jitter keeps rollouts that were refused together from returning together.
      retry: { limit, methods: ["post"], delay: (n) => FIRST_WAIT_MS * 2 ** (n - 1) * (0.75 + Math.random() / 2) },
      hooks: { afterResponse: [(_request, _options, response) => readOrRetry(response)] },
      throwHttpErrors: false,
      timeout: false,
      signal,
      fetch(sent) {
        reply.retries++;
        // ky sends a clone of the request, and Node holds a clone's signal so weakly that it may never abort.
        return fetch(sent, { signal });
      },
    });
  } catch (error) {
    signal.throwIfAborted();
    Object.assign(reply, { status: 0, text: failureOf((error as Error).cause ?? error).message });
  }
  const { status } = reply;
  if (status >= 200 && status < 300) return reply;
  return { ...reply, problem: `${describe(server, reply)} ${remedyFor(status)}`.trim(), mayPass: mayPass(status) };
}

const choiceSchema = z.object({
  message: z.object({ content: z.string().nullish() }),
  finish_reason: z.string().nullish(),
});
const completionSchema = z.object({ choices: z.tuple([choiceSchema], z.unknown()) });

/**
 * One chat completion. Whatever the server refuses, the code is `AGL_UPSTREAM`, so that an agent which asks a judge
 * never takes the judge's context limit for its own.
 */
export async function completeChat(
  { model, ...server }: HostedModel,
  request: Pick<Chat, "messages"> & Record<string, unknown>,
  options: PostOptions,
): Promise<{ content: string; isCutOff: boolean }> {
  const messages = request.messages.map(toOpenAi);
  const reply = await postToModel(server, "/chat/completions", { ...request, messages, model }, options);
  if (reply.problem) throw new AglError("AGL_UPSTREAM", reply.problem);
  const [choice] = completionSchema.safeParse(parseJson(reply.text)).data?.choices ?? [];
  if (choice) return { content: choice.message.content ?? "", isCutOff: choice.finish_reason === "length" };
  const remedy = "That is not a chat completion. Check its `baseURL`, which usually ends in /v1.";
  throw new AglError("AGL_UPSTREAM", `${describe(server, reply)} ${remedy}`);
}

const mayPass = (status: number) => [0, 408, 409, 429].includes(status) || status >= 500;

/** `Retry-After` holds seconds or a date. ky would miss the milliseconds that OpenAI and Azure send. */
function retryAfter(headers: Headers): number | undefined {
  const after = headers.get("retry-after") ?? "";
  const readings = [
    Number.parseFloat(headers.get("retry-after-ms") ?? ""),
    Number.parseFloat(after) * 1000,
    Date.parse(after) - Date.now(),
  ];
  const ms = readings.find(Number.isFinite);
  return ms === undefined ? undefined : Math.max(0, ms);
}

function describe({ baseURL, apiKey }: Server, { status, text }: HostedReply): string {
  const body = parseJson(text);
  const said = isObject(body) && isObject(body.error) ? String(body.error.message) : text;
  const outcome = status ? `answered ${status}` : "cannot be reached";
  return `The hosted model at ${new URL(baseURL).origin} ${outcome} (${hideKey(said, apiKey).slice(0, QUOTED_LENGTH)}).`;
}

/** A server that finds fault with the request itself says what to change. */
function remedyFor(status: number): string {
  if (status === 429) return "Lower `concurrency`, or check your quota.";
  if (status === 401 || status === 403) return "Check its `apiKey`.";
  if (status === 404) return "Check its `baseURL` and `model`.";
  return mayPass(status) ? "Check its `baseURL`, or try again later." : "";
}
