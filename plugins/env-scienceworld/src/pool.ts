import { AglError } from "@agl/types";
import { Jvm } from "./jvm.js";
import type { Options } from "./options.js";

/** Lends out at most `jvms` JVMs, which start when they are first needed. One that has died is replaced. */
export class Pool {
  private readonly running = new Set<Jvm>();
  private readonly idle: Jvm[] = [];
  private readonly queue: (() => void)[] = [];
  private lent = 0;

  constructor(private readonly options: Options) {}

  /** Waits its turn for a JVM. `giveBack` may be called more than once. */
  async borrow(signal?: AbortSignal): Promise<{ jvm: Jvm; giveBack(): void }> {
    signal?.throwIfAborted();
    if (this.lent < this.options.jvms) this.lent++;
    else await this.turn(signal);

    const jvm = await this.take().catch((error) => {
      this.passOn();
      throw error;
    });
    let held = true;
    const giveBack = () => {
      if (!held) return;
      held = false;
      this.idle.push(jvm);
      this.passOn();
    };
    return { jvm, giveBack };
  }

  async close(): Promise<void> {
    const jvms = [...this.running];
    for (const jvm of jvms) jvm.end(new AglError("AGL_CANCELLED", "ScienceWorld was closed during the episode."));
    await Promise.all(jvms.map(({ exited }) => exited));
  }

  private async take(): Promise<Jvm> {
    for (let jvm = this.idle.pop(); jvm; jvm = this.idle.pop()) if (jvm.alive) return jvm;
    const jvm = await Jvm.start(this.options);
    this.running.add(jvm);
    jvm.exited.then(() => this.running.delete(jvm));
    return jvm;
  }

  private turn(signal?: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      const leave = () => {
        this.queue.splice(this.queue.indexOf(enter), 1);
        reject(signal?.reason);
      };
      const enter = () => {
        signal?.removeEventListener("abort", leave);
        resolve();
      };
      this.queue.push(enter);
      signal?.addEventListener("abort", leave, { once: true });
    });
  }

  private passOn(): void {
    const next = this.queue.shift();
    if (next) next();
    else this.lent--;
  }
}
