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

/** The pieces of a layer. `trained` collects the LoRA matrices that they use. */
function layerParts(architecture: Architecture, lora: Lora) {
  const frozen = inputsOf(layerShapes(architecture));
  const adapter = inputsOf(loraShapes(architecture, lora));
  const trained: Record<string, Value> = {};
  const times = (x: Value, matrix?: Value) => matmul(x, matrix as Value, { transposeB: true });
  return {
    trained,
    norm: (x: Value, name: string) => rmsNorm(x, frozen[`${name}.weight`] as Value, architecture.normEpsilon),
    /** x Wᵀ + bias + (alpha / rank) x Aᵀ Bᵀ */
    linear(x: Value, projection: Projection): Value {
      const { path } = projectionOf(architecture, projection);
      const [bias, product] = [frozen[`${path}.bias`], times(x, frozen[`${path}.weight`])];
      const y = bias ? add(product, bias) : product;
      if (!lora.targets.includes(projection)) return y;
      const [a, b] = ["A", "B"].map((factor) => {
        const name = `${path}.lora_${factor}.weight`;
        trained[name] = adapter[name] as Value;
        return trained[name];
      });
      return add(y, times(mul(times(x, a), scalar(lora.alpha / lora.rank)), b));
    },
  };
}

/** From the residual stream `x` to queries, keys and values, each [tokens, heads, headSize]. */
export function projectGraph(architecture: Architecture, lora: Lora) {
  const { width, heads, kvHeads, headSize, headNorm } = architecture;
  const { trained, norm, linear } = layerParts(architecture, lora);
  const x = input("x", [ANY, width]);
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
 * softmax(Q Kᵀ / √headSize + mask) V for one tile of queries. `keys` and `values` hold a row for each token and head,
 * and `rows` picks those that the tile can see. The heads that share keys are stacked, so that they share a product.
 */
export function attendGraph({ heads, kvHeads, headSize }: Architecture) {
  const q = input("q", [ANY, heads, headSize]);
  const rows = input("rows", [kvHeads, ANY], "int32");
  const k = gather(input("keys", [ANY, headSize]), rows);
  const v = gather(input("values", [ANY, headSize]), rows);

  const groupWidth = (heads / kvHeads) * headSize;
  const scaled = mul(q, scalar(headSize ** -0.5));
  const stacked = reshape(transpose(reshape(scaled, [ANY, kvHeads, groupWidth]), [1, 0, 2]), [kvHeads, ANY, headSize]);
  const weights = softmax(add(matmul(stacked, k, { transposeB: true }), input("mask", [ANY, ANY])));
  const mixed = reshape(matmul(weights, v), [kvHeads, ANY, groupWidth]);
  const attended = reshape(transpose(mixed, [1, 0, 2]), [ANY, heads * headSize]);

  const backward = gradients([[attended, input("dAttended", attended.shape)]], { dQ: q, dK: k, dV: v });
  return { forward: { attended }, backward };
}

/** The rest of a block. `inner` are the values that the backward graph must be given or compute again. */
export function mixGraph(architecture: Architecture, lora: Lora) {
  const { width, heads, headSize } = architecture;
  const { trained, norm, linear } = layerParts(architecture, lora);
  const x = input("x", [ANY, width]);
  const attended = input("attended", [ANY, heads * headSize]);

  const hidden = add(x, linear(attended, "o_proj"));
  const normed = norm(hidden, "post_attention_layernorm");
  const [gate, up] = [linear(normed, "gate_proj"), linear(normed, "up_proj")];
  const y = add(hidden, linear(mul(silu(gate), up), "down_proj"));

  const backward = gradients([[y, input("dY", y.shape)]], { dSkip: x, dAttended: attended, ...trained });
  return { forward: { y }, inner: { hidden, gate, up }, backward };
}

/**
 * From the last layer's output to the next token. `coldness` is 1 / temperature, and `target` is the output layer's
 * row for the token to score. Rows are independent, so the gradient of a score's sum is each row's own derivative.
 */
export function headGraph({ width, vocabulary, normEpsilon }: Architecture) {
  const x = input("x", [ANY, width]);
  const state = mul(rmsNorm(x, input("norm", [width]), normEpsilon), input("coldness", [ANY, 1]));
  const logits = matmul(state, input("unembedding", [vocabulary, width]), { transposeB: true });
  const probabilities = softmax(logits);
  const normalizer = logSumExp(logits);
  const logprobs = sub(sum(mul(state, input("target", [ANY, width]))), normalizer);
  const entropy = sub(normalizer, sum(mul(probabilities, logits)));
  const ones = input("ones", [ANY, 1]);
  const slope = (score: Value) => gradients([[score, ones]], { x }).x;
  return { probabilities, logprobs, entropy, logprobSlopes: slope(logprobs), entropySlopes: slope(entropy) };
}
