import type { Call } from "./call.js";
import type { Chat, ChatMessage } from "./chat.js";

/** Keeps a served model's calls, and what its users later say of them. `@agl/recording` makes one. */
export interface Recorder {
  /**
   * Gives `answer` the id that its reply must have, and records what it returns. Only `answer` can make this fail: a
   * call that cannot be stored is counted in `lost`.
   */
  record<A extends Answered>(asked: Asked, answer: (id: string) => Promise<A>): Promise<A>;
  /** Resolves once it is stored. Each field that is given replaces the reply's earlier one, and null withdraws it. */
  feedback(id: string, feedback: Feedback): Promise<void>;
  /** Takes the episode's name or id, or the id of any of its replies. */
  deleteEpisode(id: string): Promise<void>;
  /** How many answered calls were not stored. */
  readonly lost: number;
}

export interface Asked {
  request: Chat;
  /** The name of the call's episode. Unset, the call joins the episode whose conversation it carries on. */
  episode?: string;
  agent?: string | null;
  /** What ids start with in the caller's API, such as "chatcmpl-". */
  idPrefix?: string;
}

export interface Answered extends Partial<Pick<Call, "sampling" | "usage">> {
  model: string;
  /** Which of the model's weights answered, if that is known. */
  checkpoint?: string;
  reply: ChatMessage;
  finish: NonNullable<Call["finish"]>;
}

export interface Feedback {
  reward?: number | null;
  /** What the reply should have been. */
  correction?: ChatMessage | null;
}
