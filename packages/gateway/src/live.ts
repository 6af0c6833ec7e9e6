import type { ServerResponse } from "node:http";
import type { ServerEvent } from "./apis/api.js";
import type { Answer } from "./models/model.js";

/**
 * Streams a reply as it grows. Each API writes a whole answer as its opening events, one event of text and its
 * closing events, so a live stream is the same with the middle one sent in parts.
 */
export function liveStream<A extends Answer>(eventsOf: (answer: A) => ServerEvent[], response: ServerResponse) {
  let sent = "";
  let count = 0;
  const spell = (events: ServerEvent[]) => events.map((event) => writeEvent(event, count++)).join("");

  /** The events that add what `answer` has beyond the text already sent. */
  function news(answer: A): ServerEvent[] {
    const content = answer.reply.content?.slice(sent.length);
    if (!content) return [];
    const events = eventsOf({ ...answer, reply: { ...answer.reply, content } });
    const at = events.findIndex(({ isText }) => isText);
    const from = sent ? at : 0;
    sent += content;
    return events.slice(from, at + 1);
  }

  return {
    extend(partial: A): void {
      const text = spell(news(partial));
      if (text) response.write(text);
    },
    /** The rest of the body, which is all of it if nothing has been sent. */
    finish(answer: A): string {
      if (!sent) return spell(eventsOf(answer));
      const last = news(answer);
      const whole = eventsOf(answer);
      return spell([...last, ...whole.slice(whole.findIndex(({ isText }) => isText) + 1)]);
    },
  };
}

function writeEvent({ name, data, isNumbered }: ServerEvent, index: number): string {
  const text =
    typeof data === "string" ? data : JSON.stringify(isNumbered ? { ...data, sequence_number: index } : data);
  return `${name ? `event: ${name}\n` : ""}data: ${text}\n\n`;
}
