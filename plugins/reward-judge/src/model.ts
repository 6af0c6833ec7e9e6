import { AglError, type ChatMessage, failureOf } from "@agl/types";
import ky, { HTTPError } from "ky";
import { z } from "zod";
import type { Config } from "./options.js";

const QUOTED_LENGTH = 300;
const REMEDIES: Record<number, string> = {
  401: "Check its `apiKey`.",
  403: "Check its `apiKey`.",
  404: "Check its `baseURL` and `model`.",
  429: "Lower the judge's `concurrency`, or check your quota.",
};

const choiceSchema = z.object({ message: z.object({ content: z.string().nullish() }) });
const completionSchema = z.object({ choices: z.tuple([choiceSchema], z.unknown()) });

/** One chat completion, with retries that obey `Retry-After`. No error that it throws holds the key. */
export async function complete(config: Config, messages: ChatMessage[], signal: AbortSignal): Promise<string> {
  const { baseURL, apiKey, model } = config.llm;
  const url = new URL(baseURL);
  url.pathname = url.pathname.replace(/\/*$/, "/chat/completions");
  const failure = (problem: string, said: string, remedy: string) => {
    const quoted = JSON.stringify((apiKey ? said.replaceAll(apiKey, "[key]") : said).slice(0, QUOTED_LENGTH));
    return new AglError("AGL_UPSTREAM", `${url.origin} ${problem}: ${quoted}. ${remedy}`);
  };

  let body: string;
  try {
    body = await ky
      .post(url, {
        json: { ...config.parameters, model, messages, stream: false },
        headers: apiKey ? { authorization: `Bearer ${apiKey}` } : {},
        retry: { limit: config.retries, methods: ["post"], jitter: true },
        timeout: false,
        signal,
        // ky sends a clone of the request, and Node holds a clone's signal so weakly that it may never abort.
        fetch: (request) => fetch(request, { signal }),
      })
      .text();
  } catch (error) {
    if (error instanceof HTTPError) {
      const { status } = error.response;
      const said = await error.response.text().catch(() => "");
      throw failure(`answered ${status}`, said, REMEDIES[status] ?? "Check its `model` and `parameters`.");
    }
    if (signal.aborted) {
      throw new AglError(
        "AGL_TIMEOUT",
        `${url.origin} gave no verdict in ${config.timeoutSeconds} s. Raise \`timeoutSeconds\`.`,
      );
    }
    throw failure("cannot be reached", failureOf((error as Error).cause ?? error).message, "Check its `baseURL`.");
  }

  try {
    return completionSchema.parse(JSON.parse(body)).choices[0].message.content ?? "";
  } catch {
    throw failure("did not answer with a chat completion", body, "Check its `baseURL`, which usually ends in /v1.");
  }
}
