/** The value of an expression of numbers, + - * / and brackets, or null if it is anything else. */
export function calculate(expression: string): number | null {
  const tokens = expression.match(/\d+(\.\d+)?|\S/g) ?? [];
  const take = (...wanted: string[]) => (wanted.includes(tokens[0] ?? "") ? tokens.shift() : undefined);

  function sum(): number {
    let value = product();
    for (let sign = take("+", "-"); sign; sign = take("+", "-")) value += sign === "+" ? product() : -product();
    return value;
  }
  function product(): number {
    let value = factor();
    for (let op = take("*", "/"); op; op = take("*", "/")) value = op === "*" ? value * factor() : value / factor();
    return value;
  }
  function factor(): number {
    if (!take("(")) return Number(tokens.shift());
    const value = sum();
    return take(")") ? value : Number.NaN;
  }

  const value = sum();
  return tokens.length === 0 && Number.isFinite(value) ? value : null;
}
