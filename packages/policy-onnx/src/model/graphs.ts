import {
  ANY,
  add,
  gather,
  gradients,
  input,
  logSumExp,
  matmul,
  mul,
  reshape,
  rmsNorm,
  rotary,
  scalar,
  silu,
  softmax,
  sub,
  sum,
  transpose,
  type Value,
} from "@agl/gpu-core";
import type { Projection } from "../families/family.js";
import { type Architecture, layerShapes, projectionOf, type Shapes } from "./architecture.js";
import { type Lora, loraShapes } from "./lora.js";

// A block is three graphs: project, attend and mix. The first and last treat each token alone, so they run on any
// mixture of sequences at once. Each comes with its backward graph, in which `dY` names the gradient of `y`.

function inputsOf(shapes: Shapes): Record<string, Value> {
  return Object.fromEntries(Object.entries(shapes).map(([name, shape]) => [name, input(name, shape)]));
}

/**
 * The runtime rearranges a product's right-hand matrix on every run, and reads the left-hand one where it lies. With
 * few rows, rearranging the weights would be most of the work, so they go on the left: x Wᵀ = (W xᵀ)ᵀ.
 */
export type Layout = "manyRows" | "fewRows";

/** x Wᵀ + x Aᵀ Bᵀ · scale */
function product(layout: Layout, x: Value, weight: Value, lora?: { a: Value; b: Value; scale: number }): Value {
  const few = layout === "fewRows";
  const times = (matrix: Value) => matmul(few ? matrix : x, few ? x : matrix, { transposeB: true });
  let y = times(weight);
  if (lora) {
    const narrow = lora.scale === 1 ? times(lora.a) : mul(times(lora.a), scalar(lora.scale));
    y = add(y, few ? matmul(lora.b, narrow) : matmul(narrow, lora.b, { transposeB: true }));
  }
  return few ? transpose(y, [1, 0]) : y;
}

/** The pieces of a layer. `trained` collects the LoRA matrices that they use. */
function layerParts(architecture: Architecture, lora: Lora, layout: Layout) {
  const frozen = inputsOf(layerShapes(architecture));
  const adapter = inputsOf(loraShapes(architecture, lora));
  const trained: Record<string, Value> = {};
  const train = (name: string) => {
    trained[name] = adapter[name] as Value;
    return trained[name];
  };
  return {
    trained,
    norm: (x: Value, name: string) => rmsNorm(x, frozen[`${name}.weight`] as Value, architecture.normEpsilon),
    linear(x: Value, projection: Projection): Value {
      const { path } = projectionOf(architecture, projection);
      const factors = lora.targets.includes(projection)
        ? { a: train(`${path}.lora_A.weight`), b: train(`${path}.lora_B.weight`), scale: lora.alpha / lora.rank }
        : undefined;
      const [y, bias] = [product(layout, x, frozen[`${path}.weight`] as Value, factors), frozen[`${path}.bias`]];
      return bias ? add(y, bias) : y;
    },
  };
}

/** From the residual stream `x` to queries, keys and values, each [tokens, heads, headSize]. */
export function projectGraph(
  architecture: Architecture,
  lora: Lora,
  layout: Layout,
  x = input("x", [ANY, architecture.width]),
) {
  const { heads, kvHeads, headSize, headNorm } = architecture;
  const { trained, norm, linear } = layerParts(architecture, lora, layout);
  const [cos, sin] = [input("cos", [ANY, headSize / 2]), input("sin", [ANY, headSize / 2])];

  const normed = norm(x, "input_layernorm");
  const split = (projection: Projection, count: number) => reshape(linear(normed, projection), [ANY, count, headSize]);
  const place = (y: Value, name: string) => rotary(headNorm ? norm(y, `self_attn.${name}`) : y, cos, sin);
  const q = place(split("q_proj", heads), "q_norm");
  const k = place(split("k_proj", kvHeads), "k_norm");
  const v = split("v_proj", kvHeads);

  // `x` also skips attention, and comes back with the gradient of what follows.
  const seeds = [
    [q, input("dQ", q.shape)],
    [k, input("dK", k.shape)],
    [v, input("dV", v.shape)],
    [x, input("dSkip", x.shape)],
  ] as const;
  return { forward: { q, k, v }, backward: gradients(seeds, { dX: x, ...trained }) };
}

/**
 * softmax(Q Kᵀ / √headSize + mask) V for a batch of tiles, [tiles, key heads, rows, headSize]. Every table holds a row
 * for each token and head: `queries` picks a tile's rows, and `seen` those of the keys that they can see. The query
 * heads that share a key head share a product.
 */
export function attendGraph({ headSize }: Architecture) {
  const [queries, seen] = [input("queries", [ANY, ANY, ANY], "int32"), input("seen", [ANY, ANY, ANY], "int32")];
  const pick = (table: string, rows: Value) => gather(input(table, [ANY, headSize]), rows);
  const [q, k, v] = [pick("q", queries), pick("keys", seen), pick("values", seen)];
  const scores = matmul(mul(q, scalar(headSize ** -0.5)), k, { transposeB: true });
  const attended = matmul(softmax(add(scores, input("mask", [ANY, 1, ANY, ANY]))), v);
  const dAttended = mul(pick("dAttended", queries), input("counted", [ANY, 1, ANY, 1]));
  return { forward: { attended }, backward: gradients([[attended, dAttended]], { dQ: q, dK: k, dV: v }) };
}

/** The rest of a block. `inner` are the values that the backward graph must be given or compute again. */
export function mixGraph(architecture: Architecture, lora: Lora, layout: Layout) {
  const { width, heads, headSize } = architecture;
  const { trained, norm, linear } = layerParts(architecture, lora, layout);
  const x = input("x", [ANY, width]);
  const attended = input("attended", [ANY, heads * headSize]);

  const hidden = add(x, linear(attended, "o_proj"));
  const normed = norm(hidden, "post_attention_layernorm");
  const [gate, up] = [linear(normed, "gate_proj"), linear(normed, "up_proj")];
  const y = add(hidden, linear(mul(silu(gate), up), "down_proj"));

  const backward = gradients([[y, input("dY", y.shape)]], { dSkip: x, dAttended: attended, ...trained });
  return { forward: { y }, inner: { hidden, gate, up }, backward };
}

/** One block's mix and the next one's project, as one run in place of two. */
export function bridgeGraph(architecture: Architecture, lora: Lora, layout: Layout) {
  const { y } = mixGraph(architecture, lora, layout).forward;
  return { y, ...projectGraph(architecture, lora, layout, y).forward };
}

/**
 * From the last layer's output to the next token. `coldness` is 1 / temperature, and `target` is the output layer's
 * row for the token to score. Rows are independent, so the gradient of a score's sum is each row's own derivative.
 */
export function headGraph({ width, vocabulary, normEpsilon }: Architecture, layout: Layout) {
  const x = input("x", [ANY, width]);
  const state = mul(rmsNorm(x, input("norm", [width]), normEpsilon), input("coldness", [ANY, 1]));
  const [unembedding, target] = [input("unembedding", [vocabulary, width]), input("target", [ANY, width])];
  const logits = product(layout, state, unembedding);
  const probabilities = softmax(logits);
  const normalizer = logSumExp(logits);
  const logprobs = sub(sum(mul(state, target)), normalizer);
  // Subtracting inside the sum keeps its terms small. Outside, two large numbers would cancel and lose a digit.
  const entropy = sum(mul(probabilities, sub(normalizer, logits)));
  // ∂logprob/∂state is the target's row less the expected row. Saying so saves a third table the size of the logits.
  const logprobSlopes = gradients([[state, sub(target, matmul(probabilities, unembedding))]], { x }).x;
  const entropySlopes = gradients([[entropy, input("ones", [ANY, 1])]], { x }).x;
  return { probabilities, logprobs, entropy, logprobSlopes, entropySlopes };
}
