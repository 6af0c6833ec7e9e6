import { AglError, failureOf } from "@agl/types";
import ky from "ky";
import { z } from "zod";

export const urlSchema = z.url({ protocol: /^https?$/, error: "expected a URL that starts with http:// or https://" });

export const basic = (user: string, password: string) =>
  `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`;

/** Posts and gets JSON. It tries nothing twice, since the trainer opens a tracker again after any failure. */
export function jsonClient(url: string, authorization: string | undefined, signal: AbortSignal) {
  const client = ky.create({ prefixUrl: url, headers: { authorization }, signal, timeout: 30_000, retry: 0 });
  return async <Reply>(path: string, json?: object): Promise<Reply> => {
    const response = await client(path, { method: json ? "post" : "get", json, throwHttpErrors: false }).catch(
      (error) => {
        throw new AglError("AGL_UNAVAILABLE", `Cannot reach ${url}: ${failureOf(error.cause ?? error).message}`);
      },
    );
    if (response.ok) return response.json();
    // Keys are hidden before the text is cut, since a part of one would not be known for a key.
    const problem = `${response.url} answered ${response.status}: ${failureOf(await response.text()).message.slice(0, 300)}`;
    throw new AglError(response.status === 404 ? "AGL_NOT_FOUND" : "AGL_UNAVAILABLE", problem);
  };
}

export const batches = <T>(items: readonly T[], size: number): T[][] =>
  Array.from({ length: Math.ceil(items.length / size) }, (_, index) => items.slice(index * size, (index + 1) * size));
