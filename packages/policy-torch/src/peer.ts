import type { Socket } from "node:net";
import { AglError, type Failure, type TokenSet } from "@agl/types";

/** One token of a reply, as choices.py gives it. */
export interface Step {
  token: number;
  /** Null stands for NaN. */
  logprob: number | null;
  /** What top-p and top-k left. */
  kept: TokenSet | null;
  likeliest: [token: number, logprob: number][];
}

export type Sampled = [job: number, Step];

type Message = { result: unknown } | { refusal: Failure } | { crash: string } | { tokens: Sampled[] };

export type Fault = { kind: "died" } | { kind: "hung"; seconds: number } | { kind: "crashed"; error: string };

/** One Python process, at the other end of a socket. It answers calls in order. */
export class Peer {
  onTokens: (tokens: Sampled[]) => void = () => {};
  readonly #calls: { resolve(result: never): void; reject(error: AglError): void }[] = [];
  #sampling = false;
  #timer: NodeJS.Timeout | undefined;

  constructor(
    readonly name: string,
    private readonly socket: Socket,
    public timeoutSeconds: number,
    private readonly onFault: (fault: Fault) => void,
  ) {
    // Only the timer of an answer that is owed keeps this process alive, so an idle policy does not.
    socket.setNoDelay().unref();
    socket.on("close", () => onFault({ kind: "died" }));
  }

  /** A message with no answer. */
  tell(method: string, args: object): void {
    this.socket.write(`${JSON.stringify({ method, arguments: args })}\n`);
  }

  call<Result>(method: string, args: object): Promise<Result> {
    this.tell(method, args);
    const answer = new Promise<never>((resolve, reject) => this.#calls.push({ resolve, reject }));
    this.#watch();
    return answer;
  }

  /** Whether tokens are owed. */
  set sampling(owed: boolean) {
    this.#sampling = owed;
    this.#watch();
  }

  receive(message: Message): void {
    this.#timer?.refresh();
    if ("tokens" in message) this.onTokens(message.tokens);
    else if ("crash" in message) this.onFault({ kind: "crashed", error: message.crash });
    else if ("result" in message) this.#calls.shift()?.resolve(message.result as never);
    else this.#calls.shift()?.reject(new AglError(message.refusal.code as `AGL_${string}`, message.refusal.message));
    this.#watch();
  }

  hangUp(): void {
    this.socket.destroy();
    this.#watch();
  }

  #watch(): void {
    const seconds = this.timeoutSeconds;
    if (!this.socket.destroyed && (this.#sampling || this.#calls.length > 0)) {
      this.#timer ??= setTimeout(() => this.onFault({ kind: "hung", seconds }), seconds * 1000);
    } else {
      clearTimeout(this.#timer);
      this.#timer = undefined;
    }
  }
}
