import {
  add,
  dependencies,
  expand,
  gather,
  matmul,
  mul,
  type Operator,
  type Operators,
  operands,
  reshape,
  rotary,
  rsqrt,
  scalar,
  scatter,
  sigmoid,
  softmax,
  sub,
  sum,
  transpose,
  type Value,
} from "./ops.js";

/** From g = ∂L/∂y to the gradient of each operand. An operand that is left out has none. */
type Rule<Op extends Operator> = (g: Value, args: Operators[Op], y: Value) => { [Name in keyof Operators[Op]]?: Value };

const negate = (x: Value) => mul(x, scalar(-1));
const mean = (x: Value) => mul(sum(x), scalar(1 / (x.shape.at(-1) as number)));

const RULES: { [Op in Operator]: Rule<Op> } = {
  input: () => ({}),
  scalar: () => ({}),
  add: (g, { a, b }) => ({ a: unbroadcast(g, a), b: unbroadcast(g, b) }),
  sub: (g, { a, b }) => ({ a: unbroadcast(g, a), b: negate(unbroadcast(g, b)) }),
  mul: (g, { a, b }) => ({ a: unbroadcast(mul(g, b), a), b: unbroadcast(mul(g, a), b) }),
  // For Y = AB, ∂A = G Bᵀ and ∂B = Aᵀ G. A transposed operand takes the transpose of its gradient.
  matmul: (g, { a, b, transposeA, transposeB }) => ({
    a: transposeA
      ? matmul(b, g, { transposeA: transposeB, transposeB: true })
      : matmul(g, b, { transposeB: !transposeB }),
    b: transposeB
      ? matmul(g, a, { transposeA: true, transposeB: transposeA })
      : matmul(a, g, { transposeA: !transposeA }),
  }),
  reshape: (g, { x }) => ({ x: reshape(g, x.shape) }),
  transpose(g, { order }) {
    const inverse = order.map((_, axis) => order.indexOf(axis));
    return { x: transpose(g, inverse) };
  },
  sum: (g, { x }) => ({ x: expand(g, x) }),
  expand: (g, { x }) => ({ x: unbroadcast(g, x) }),
  gather: (g, { table, indices }) => ({ table: scatter(g, indices, table) }),
  scatter: (g, { indices }) => ({ rows: gather(g, indices) }),
  // y′ = −y³ / 2
  rsqrt: (g, _, y) => ({ x: mul(g, mul(mul(y, y), mul(y, scalar(-0.5)))) }),
  // y′ = y − y²
  sigmoid: (g, _, y) => ({ x: mul(g, sub(y, mul(y, y))) }),
  // y′ = y + σ(x) (1 − y)
  silu: (g, { x }, y) => ({ x: mul(g, add(y, mul(sigmoid(x), sub(scalar(1), y)))) }),
  // ∂x = y (g − Σ g y)
  softmax: (g, _, y) => ({ x: mul(y, sub(g, sum(mul(g, y)))) }),
  logSumExp: (g, { x }) => ({ x: mul(softmax(x), g) }),
  // With r = 1 / √(mean(x²) + ε) and h = g · weight, ∂x = r (h − x r² mean(h x)).
  rmsNorm(g, { x, weight, epsilon }) {
    const r = rsqrt(add(mean(mul(x, x)), scalar(epsilon)));
    const h = mul(g, weight);
    return {
      x: mul(sub(h, mul(x, mul(mul(r, r), mean(mul(h, x))))), r),
      weight: unbroadcast(mul(g, mul(x, r)), weight),
    };
  },
  // A rotation's transpose turns the other way.
  rotary: (g, { cos, sin }) => ({ x: rotary(g, cos, negate(sin)) }),
};

/** Sums `g` over the axes along which `operand` was repeated. */
function unbroadcast(g: Value, operand: Value): Value {
  const added = g.shape.length - operand.shape.length;
  const axes = [...g.shape.keys()].filter((axis) => g.shape[axis] !== (operand.shape[axis - added] ?? 1));
  const summed = axes.length > 0 ? sum(g, axes) : g;
  return added > 0 ? reshape(summed, operand.shape) : summed;
}

function applyRule<Op extends Operator>(y: Value<Op>, g: Value): Record<string, Value | undefined> {
  return RULES[y.op](g, y.args, y);
}

/**
 * Reverse-mode differentiation. Each seed pairs a value y with ∂L/∂y; the result is the graph of ∂L/∂x for each x in
 * `targets`, which may be inputs or values in between.
 */
export function gradients<Name extends string>(
  seeds: readonly (readonly [y: Value, gradient: Value])[],
  targets: Record<Name, Value>,
): Record<Name, Value> {
  const found = new Map<Value, Value>();
  const accumulate = (x: Value, g: Value) => {
    const earlier = found.get(x);
    found.set(x, earlier ? add(earlier, g) : g);
  };
  for (const [y, g] of seeds) accumulate(y, g);
  // Gradients that no target needs cost nothing: they are only nodes, which no program will reach.
  for (const y of dependencies(seeds.map(([y]) => y)).reverse()) {
    const g = found.get(y);
    if (!g) continue;
    const byOperand = applyRule(y, g);
    for (const [name, x] of operands(y)) if (byOperand[name]) accumulate(x, byOperand[name]);
  }
  const entries = Object.entries<Value>(targets).map(([name, x]) => [name, found.get(x) ?? expand(scalar(0), x)]);
  return Object.fromEntries(entries);
}
