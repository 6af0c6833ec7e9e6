/** A comment, a string, a quoted name, a word or one other character. An unclosed one runs to the end, as in SQLite. */
const TOKEN = /--[^\n]*|\/\*.*?(?:\*\/|$)|'[^']*'?|"[^"]*"?|`[^`]*`?|\[[^\]]*\]?|[\w$\u0080-\uffff]+|./gs;

/** The tokens up to and including the first semicolon, and those after it. */
function splitFirst(sql: string): [string[], string[]] {
  const tokens: string[] = sql.match(TOKEN) ?? [];
  const end = tokens.indexOf(";") + 1 || tokens.length;
  return [tokens.slice(0, end), tokens.slice(end)];
}

const isFiller = (token: string) => /^(\s|;|--|\/\*)/.test(token);

export const hasSecondStatement = (sql: string) => !splitFirst(sql)[1].every(isFiller);

/** Whether there is nothing to run but comments and semicolons. */
export const isEmpty = (sql: string) => splitFirst(sql)[0].every(isFiller);

/** What Spider's evaluator runs in place of a query. Its replacements reach into strings, so these do too. */
export function normalise(sql: string): string {
  const [first] = splitFirst(sql.replace(/([<>!]) =/g, "$1="));
  const withDuplicates = first.filter((token) => token.toLowerCase() !== "distinct").join("");
  return withDuplicates.replace(/YEAR\s*\(\s*CURDATE\s*\(\s*\)\s*\)\s*/gi, "2020");
}
