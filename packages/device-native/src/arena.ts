/** In floats. */
const CACHE_LINE = 16;
/** Memory is taken from the system in blocks of at least this many floats, which can then have huge pages. */
const BLOCK = 1 << 24;

export const wholeLines = (floats: number) => Math.ceil(floats / CACHE_LINE) * CACHE_LINE;

interface Span {
  block: Float32Array;
  start: number;
  end: number;
}

/**
 * Lends memory that is used again once it is given back. The system would zero each new page, and V8 would collect its
 * whole heap for every few blocks, which together take half as long as the arithmetic.
 */
export class Arena {
  /** The first that fits is used, so the same pages are touched again. Neighbours are merged. */
  readonly #holes: Span[] = [];
  readonly #lent = new Map<ArrayBufferView, Span>();

  constructor(readonly newBlock: (floats: number) => Float32Array) {}

  /** It holds whatever was last written there. */
  take(floats: number): Float32Array {
    const length = wholeLines(Math.max(1, floats));
    let hole = this.#holes.find(({ start, end }) => end - start >= length);
    if (!hole) {
      const block = this.newBlock(Math.max(BLOCK, length));
      hole = { block, start: 0, end: block.length };
      this.#holes.push(hole);
    }
    const { block, start } = hole;
    hole.start += length;
    const view = block.subarray(start, start + floats);
    this.#lent.set(view, { block, start, end: start + length });
    return view;
  }

  owns = (buffer: ArrayBufferLike) => this.#holes.some(({ block }) => block.buffer === buffer);

  /** Does nothing with memory that is not on loan. */
  giveBack(view: ArrayBufferView): void {
    const span = this.#lent.get(view);
    if (!span) return;
    this.#lent.delete(view);
    // Each block has a hole at its end, if only an empty one.
    const next = this.#holes.findIndex(({ block, start }) => block === span.block && start >= span.end);
    const [before, after] = [this.#holes[next - 1], this.#holes[next] as Span];
    const joinsBefore = before?.block === span.block && before.end === span.start;
    if (joinsBefore) span.start = before.start;
    const joinsAfter = after.start === span.end;
    if (joinsAfter) span.end = after.end;
    this.#holes.splice(next - Number(joinsBefore), Number(joinsBefore) + Number(joinsAfter), span);
  }
}
