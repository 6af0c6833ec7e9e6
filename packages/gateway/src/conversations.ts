import { commonLength } from "@agl/types/internal";

/** As many as an attempt's agents are likely to hold at once. One that is forgotten costs time and room, and no more. */
const MAX_CONVERSATIONS = 16;

interface Match<Value> {
  /** What was kept for the request that has the most in common with this one. */
  earlier?: Value;
  /** How many messages the two begin with. */
  common: number;
  /** Keeps a value for this request, in place of `earlier` if this one carries on from it. */
  keep(value: Value): void;
}

/** A value for the latest request of each conversation, so that the next need only be worked on where it differs. */
export class Conversations<Value> {
  /** Newest first. */
  #latest: { messages: readonly unknown[]; value: Value }[] = [];

  /** Swaps the common messages for their earlier copies, so that they are held once and compare at no cost again. */
  find(messages: unknown[]): Match<Value> {
    const lengths = this.#latest.map((request) => commonLength(messages, request.messages));
    const common = Math.max(0, ...lengths);
    const closest = this.#latest[lengths.indexOf(common)];
    for (let index = 0; index < common; index++) messages[index] = closest?.messages[index];
    // Some agents carry on by lengthening their last message.
    const superseded = closest && common >= closest.messages.length - 1 ? closest : undefined;
    return {
      earlier: closest?.value,
      common,
      keep: (value) => {
        const others = this.#latest.filter((request) => request !== superseded);
        this.#latest = [{ messages, value }, ...others].slice(0, MAX_CONVERSATIONS);
      },
    };
  }
}
