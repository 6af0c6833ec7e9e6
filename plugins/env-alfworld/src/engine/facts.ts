/** An entity's place among the game's sorted identifiers, so that numeric order is the order of the game's lists. */
export type Entity = number;
export const UNBOUND: Entity = -1;

export interface Fact {
  predicate: string;
  args: Entity[];
}

function compare(a: Entity[], b: Entity[]): number {
  for (let i = 0; i < a.length && i < b.length; i++) {
    if (a[i] !== b[i]) return (a[i] as Entity) - (b[i] as Entity);
  }
  return a.length - b.length;
}

export const sameFact = (a: Fact, b: Fact) => a.predicate === b.predicate && compare(a.args, b.args) === 0;

/** One predicate's rows in order, and for each argument an index that is built when first used. */
interface Table {
  rows: Entity[][];
  indexes: Map<Entity, Entity[][]>[];
}

/** What is true now. */
export class Facts {
  private readonly tables = new Map<string, Table>();

  constructor(facts: Fact[]) {
    for (const { predicate, args } of facts.toSorted((a, b) => compare(a.args, b.args))) {
      const { rows } = this.table(predicate);
      const last = rows.at(-1);
      if (!last || compare(last, args) !== 0) rows.push(args);
    }
  }

  set({ predicate, args }: Fact, truth: boolean): void {
    const table = this.table(predicate);
    let [low, high] = [0, table.rows.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (compare(table.rows[middle] as Entity[], args) < 0) low = middle + 1;
      else high = middle;
    }
    const found = table.rows[low];
    if (truth === (found !== undefined && compare(found, args) === 0)) return;
    if (truth) table.rows.splice(low, 0, args);
    else table.rows.splice(low, 1);
    table.indexes = [];
  }

  /** In order, the rows that agree with the pattern's first bound argument. The caller checks the rest. */
  candidates(predicate: string, pattern: Entity[]): readonly Entity[][] {
    const table = this.tables.get(predicate);
    if (!table) return [];
    const column = pattern.findIndex((entity) => entity !== UNBOUND);
    if (column < 0) return table.rows;
    table.indexes[column] ??= indexBy(table.rows, column);
    return table.indexes[column].get(pattern[column] as Entity) ?? [];
  }

  private table(predicate: string): Table {
    const table = this.tables.get(predicate) ?? { rows: [], indexes: [] };
    this.tables.set(predicate, table);
    return table;
  }
}

function indexBy(rows: Entity[][], column: number): Map<Entity, Entity[][]> {
  const index = new Map<Entity, Entity[][]>();
  for (const row of rows) {
    const key = row[column] ?? UNBOUND;
    if (!index.get(key)?.push(row)) index.set(key, [row]);
  }
  return index;
}
