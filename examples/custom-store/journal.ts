import { appendFileSync, mkdirSync, readFileSync, truncateSync } from "node:fs";
import { dirname } from "node:path";

/** With no value, it deletes its key. */
type Change = [table: string, key: string, value?: unknown];

/** Tables of JSON values in memory, with a line in a file for each transaction that changed them. */
export class Journal {
  #tables = new Map<string, Map<string, string>>();
  #changes: Change[] = [];

  constructor(private readonly path: string) {
    mkdirSync(dirname(path), { recursive: true });
    this.#replay();
  }

  get<T>(table: string, key: string): T | undefined {
    const json = this.#tables.get(table)?.get(key);
    return json === undefined ? undefined : JSON.parse(json);
  }

  /** In the order in which their keys were first set. */
  list<T>(table: string): T[] {
    return Array.from(this.#tables.get(table)?.values() ?? [], (json) => JSON.parse(json));
  }

  set(...change: Change): void {
    this.#apply(change);
    this.#changes.push(change);
  }

  async transaction<T>(work: () => Promise<T>): Promise<T> {
    try {
      const result = await work();
      if (this.#changes.length > 0) appendFileSync(this.path, `${JSON.stringify(this.#changes)}\n`);
      return result;
    } catch (error) {
      this.#replay(); // Rolls back.
      throw error;
    } finally {
      this.#changes = [];
    }
  }

  #apply([name, key, value]: Change): void {
    const table = this.#tables.get(name) ?? new Map();
    if (value === undefined) table.delete(key);
    else table.set(key, JSON.stringify(value));
    this.#tables.set(name, table);
  }

  #replay(): void {
    const lines = readFileSync(this.path, { encoding: "utf8", flag: "a+" }).split("\n");
    // A last line with no end was cut short by a crash, and nobody was told that it had been stored.
    lines.pop();
    this.#tables.clear();
    for (const line of lines) for (const change of JSON.parse(line)) this.#apply(change);
    const wholeBytes = lines.reduce((bytes, line) => bytes + Buffer.byteLength(line) + 1, 0);
    truncateSync(this.path, wholeBytes);
  }
}
