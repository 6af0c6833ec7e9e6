// A number that JavaScript would round arrives as a string, with all its digits, whatever the format.

const DECIMAL = /^[+-]?(?=\.?\d)(\d*)(\.\d*)?(e[+-]?\d+)?$/i;
const MAY_ROUND = /(?<![\w."])\d(?:[\d.]{15}|[\d.]*[eE][+-]?\d{3})/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** Whether `text` is a number that a double cannot hold. `0.10000000000000001` is not: it is how C prints 0.1. */
export function wouldRound(text: string): boolean {
  const [isNumber, , fraction, exponent] = DECIMAL.exec(text) ?? [];
  if (!isNumber) return false;
  const number = Number(text);
  if (!fraction && !exponent) return !Number.isSafeInteger(number);
  const digits = significantDigits(text);
  if (digits === significantDigits(String(number))) return false;
  return digits.length > 100 || digits !== significantDigits(number.toPrecision(digits.length));
}

const significantDigits = (number: string) => number.replace(/e.*|\D/gi, "").replace(/^0+|(?<!0)0+$/g, "");

/** Valid JSON, with quotes around each number that would be rounded. */
export function quoteLongNumbers(json: string): string {
  return MAY_ROUND.test(json)
    ? json.replace(STRING_OR_NUMBER, (token) => (wouldRound(token) ? `"${token}"` : token))
    : json;
}

export const numberOrText = (text: string) => (wouldRound(text) ? text : Number(text));
