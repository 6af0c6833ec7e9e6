import Papa from "papaparse";

/** Text that a spreadsheet would run as a formula is given a leading quote. */
export const toCsv = (rows: Record<string, unknown>[]) =>
  `${Papa.unparse(rows, { escapeFormulae: /^[=+\-@\t\r]/, newline: "\n" })}\n`;
