import { type Cell, str, typeName } from "./python.js";

type Rows = Cell[][];

/** Whether one reordering of the predicted columns gives the gold rows: as a list if `ordered`, else as a multiset. */
export function sameResults(gold: Rows, predicted: Rows, ordered: boolean): boolean {
  if (gold.length !== predicted.length || gold[0]?.length !== predicted[0]?.length) return false;
  if (gold.length === 0) return true;
  const numberOf = numbering();
  const idOf = (cell: Cell) => numberOf(identity(cell));
  const columnsOf = (rows: Rows) => (rows[0] ?? []).map((_, index) => rows.map((row) => idOf(row[index] as Cell)));
  // Rows that must keep their order begin in a class each, and the others in one.
  const classes = gold.map((_, index) => (ordered ? index : 0));
  return (
    canPair(columnsOf(gold), columnsOf(predicted), classes, classes) && sameSortedRows(gold, predicted, ordered, idOf)
  );
}

/** Gives equal keys equal numbers. */
function numbering(): (key: string) => number {
  const numbers = new Map<string, number>();
  return (key) => numbers.get(key) ?? numbers.set(key, numbers.size).size - 1;
}

/** Equal exactly when the cells are equal in Python, where 1 is 1.0 and no number is a text. */
function identity(cell: Cell): string {
  if (typeof cell === "number" || typeof cell === "bigint") return `#${Number.isInteger(cell) ? BigInt(cell) : cell}`;
  return `${typeName(cell)} ${str(cell)}`;
}

/**
 * Finds a predicted column for each gold one in turn. Two rows are in one class while they agree on the columns paired
 * so far, and a pairing is dropped as soon as some class is larger on one side, so wide results are not tried in full.
 */
function canPair(gold: number[][], predicted: number[][], goldClasses: number[], predictedClasses: number[]): boolean {
  const [column, ...rest] = gold;
  if (!column) return true;
  const classOf = numbering();
  const refine = (classes: number[], by: number[]) => classes.map((before, row) => classOf(`${before} ${by[row]}`));
  const wanted = refine(goldClasses, column);
  const census = Uint32Array.from(wanted).sort();
  const tried = new Set<string>();
  return predicted.some((candidate, index) => {
    const content = candidate.join();
    if (tried.has(content)) return false;
    tried.add(content);
    const found = refine(predictedClasses, candidate);
    const sorted = Uint32Array.from(found).sort();
    return sorted.every((id, row) => id === census[row]) && canPair(rest, predicted.toSpliced(index, 1), wanted, found);
  });
}

/**
 * The evaluator's shortcut, which sorts each row's cells by how they print. It turns away some equal results, such as
 * (1, 10) and (1.0, 10). Scores are comparable with published ones only if that is kept.
 */
function sameSortedRows(gold: Rows, predicted: Rows, ordered: boolean, idOf: (cell: Cell) => number): boolean {
  const sortCells = (row: Cell[]) =>
    row
      // UTF-8 sorts by code point, which JavaScript's strings do not.
      .map((cell) => ({ id: idOf(cell), key: Buffer.from(`${str(cell)}<class '${typeName(cell)}'>`) }))
      .sort((a, b) => a.key.compare(b.key))
      .map(({ id }) => id)
      .join();
  const summarise = (rows: Rows) =>
    (ordered ? rows.map(sortCells) : [...new Set(rows.map(sortCells))].sort()).join(";");
  return summarise(gold) === summarise(predicted);
}
