// What the page and the server share: the parameters of a view, and how `sort` orders a table.

export interface Query {
  run?: string;
  /** Lists, with one name on each line. */
  runs?: string;
  metrics?: string;
  rollout?: string;
  /** Of an image. */
  hash?: string;
  /** Filters of rollouts. */
  step?: string;
  split?: string;
  outcome?: string;
  /** The validation of `run` that is shown, and the run and validation that it is compared with. */
  at?: string;
  base?: string;
  baseAt?: string;
  change?: string;
  /** Of any table. */
  search?: string;
  sort?: string;
  page?: string;
}

type Key = string | number | null | undefined;

const collator = new Intl.Collator("en", { numeric: true });

/** `order` is a column's name, after a minus if the highest come first. Rows with no value come last either way. */
export function sortedBy<Row>(rows: readonly Row[], order: string, keyOf: (row: Row, column: string) => Key): Row[] {
  const [sign, column] = order.startsWith("-") ? [-1, order.slice(1)] : [1, order];
  function compare(a: Key = null, b: Key = null): number {
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    return sign * (typeof a === "number" && typeof b === "number" ? a - b : collator.compare(String(a), String(b)));
  }
  return rows
    .map((row) => ({ row, key: keyOf(row, column) }))
    .sort((a, b) => compare(a.key, b.key))
    .map(({ row }) => row);
}
