import type { MessagePort } from "node:worker_threads";
import { type Failure, failureOf } from "@agl/types";
import { sameResults } from "./compare.js";
import { normalise } from "./sql-text.js";
import { select, type Table } from "./sqlite.js";

interface Source {
  database: string;
  maxRows: number;
}

export interface Jobs {
  query: { input: Source & { sql: string }; result: Table };
  match: { input: Source & { gold: string; predicted: string }; result: boolean };
}

export type Answer<Result> = { result: Result } | { failure: Failure };

/** Each message on `clock` starts the time limit afresh. An error is sent as data, which keeps its code. */
function job<Name extends keyof Jobs>(work: (input: Jobs[Name]["input"], onStart: () => void) => Jobs[Name]["result"]) {
  return ({ input, clock }: { input: Jobs[Name]["input"]; clock: MessagePort }): Answer<Jobs[Name]["result"]> => {
    try {
      return { result: work(input, () => clock.postMessage(null)) };
    } catch (error) {
      return { failure: failureOf(error, "AGL_INVALID_INPUT") };
    }
  };
}

export const query = job<"query">(({ database, sql, maxRows }, onStart) => select(database, sql, maxRows, onStart));

export const match = job<"match">(({ database, gold, predicted, maxRows }, onStart) => {
  const rowsOf = (sql: string, limit: number) => {
    const { rows, hasMore, error } = select(database, normalise(sql), limit, onStart);
    return error === null && !hasMore && sql.trim() !== "" ? rows : null;
  };
  const expected = rowsOf(gold, maxRows);
  const actual = expected && rowsOf(predicted, expected.length);
  if (!expected || !actual) return false;
  onStart();
  return sameResults(expected, actual, normalise(gold).toLowerCase().includes("order by"));
});
