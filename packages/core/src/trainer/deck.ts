import { AglError } from "@agl/types";
import { randomStream, shuffled } from "@agl/utils";

/** Deals tasks without end, shuffled afresh for each pass. Its whole state is the count dealt. */
export class Deck<Task> {
  #pass = -1;
  #order: Task[] = [];

  constructor(
    private readonly tasks: readonly Task[],
    private readonly seed: number,
    public drawn: number,
  ) {}

  draw(count: number): Task[] {
    if (this.tasks.length === 0) {
      throw new AglError("AGL_INVALID_OPTION", "There are no training tasks. Set `train` to a task file or an array.");
    }
    return Array.from({ length: count }, () => {
      const pass = Math.floor(this.drawn / this.tasks.length);
      if (pass !== this.#pass) this.#order = shuffled(this.tasks, randomStream(this.seed, "order", pass));
      this.#pass = pass;
      return this.#order[this.drawn++ % this.tasks.length] as Task;
    });
  }
}
