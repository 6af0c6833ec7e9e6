// The routes by which an app amends its recording: feedback on a reply, and the deletion of an episode.
import type { IncomingMessage } from "node:http";
import { AglError, isObject, type Recorder } from "@agl/types";
import { z } from "zod";
import { parseRequest } from "./apis/api.js";
import { assistantMessageSchema } from "./apis/chat-schema.js";
import type { Exchange } from "./app.js";
import { readBody } from "./body.js";

const correctionSchema = z
  .preprocess(
    (given) => ({ role: "assistant", ...(isObject(given) ? given : { content: given }) }),
    assistantMessageSchema,
  )
  .refine(({ content, tool_calls }) => content?.trim() || tool_calls, "expected some text or `tool_calls`");

const feedbackSchema = z.object({
  id: z.string(),
  reward: z.number().min(Number.MIN_SAFE_INTEGER).max(Number.MAX_SAFE_INTEGER).nullish(),
  correction: correctionSchema.nullish(),
});

export function feedbackRoutes(recorder: Recorder | undefined) {
  function recording(): Recorder {
    if (recorder) return recorder;
    throw new AglError("AGL_NOT_FOUND", "This server records nothing. Start it with --record, or with a `recorder`.");
  }
  return {
    async "POST /feedback"({ request }: Exchange) {
      const { body } = await readBody(request);
      const { id, ...feedback } = parseRequest(feedbackSchema, body);
      // A misspelt field would otherwise be acknowledged, and lost.
      if (
        Object.keys(feedback).length === 0 ||
        Object.keys(body).some((key) => !Object.hasOwn(feedbackSchema.shape, key))
      ) {
        throw new AglError(
          "AGL_INVALID_INPUT",
          "Feedback takes an `id`, with a `reward`, a `correction` or both, and nothing else.",
        );
      }
      await recording().feedback(id, feedback);
      return { id, stored: true };
    },
    async "DELETE /episodes/:id"({ parameter: id }: Exchange) {
      await recording().deleteEpisode(id);
      return { id, deleted: true };
    },
  };
}

/** Clients disagree on how a header spells anything but ASCII, and the name must match when the episode is deleted. */
export function episodeOf({ headers }: IncomingMessage): string | undefined {
  const name = headers["x-agl-episode"]?.toString();
  if (!name || /^(?!\.+$)[ -~]{1,256}$/.test(name)) return name;
  throw new AglError("AGL_INVALID_INPUT", "`x-agl-episode` must be a name of up to 256 ASCII characters.");
}
