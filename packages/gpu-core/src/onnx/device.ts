// The engine's operations as graphs, whose backward passes are derived. They run wherever ONNX Runtime does.
import { gradients } from "../autodiff.js";
import {
  type Attention,
  anglesOf,
  type Convolution,
  type Device,
  type DeviceName,
  forbid,
  type Head,
  type Heads,
  type Linear,
  lineages,
  type Norm,
  type Projection,
} from "../device.js";
import {
  ANY,
  add,
  gather,
  logSumExp,
  matmul,
  mul,
  reshape,
  rmsNorm,
  rotary,
  scalar,
  sigmoid,
  silu,
  softmax,
  sub,
  sum,
  transpose,
  type Value,
} from "../ops.js";
import { discard, range, type Tensor, zeros } from "../tensor.js";
import { openRuntime } from "./runtime.js";
import { type Held, Inputs, indices, Storage } from "./storage.js";
import { type Batch, planTiles } from "./tiles.js";

interface Plan extends Heads, Record<"cos" | "sin", Tensor> {
  slots: number[];
  batches: Batch[];
}

/**
 * On a CPU the runtime rearranges a product's right-hand matrix on every run, and reads the left-hand one where it lies.
 * Up to this many rows, rearranging the weights would be most of the work, so they go on the left: x Wᵀ = (W xᵀ)ᵀ.
 */
const FEW_ROWS = 96;

const ACTIVATIONS = {
  silu,
  // x σ(√(8/π) (x + 0.044715 x³))
  gelu: (x: Value) =>
    mul(x, sigmoid(mul(mul(x, scalar(Math.sqrt(8 / Math.PI))), add(scalar(1), mul(mul(x, x), scalar(0.044715)))))),
};

/** A graph in the making. */
class Graph extends Inputs {
  /** LoRA's matrices, each with where its gradient goes. */
  readonly #trained: [gradient: Held, matrix: Value][] = [];

  constructor(readonly weightsFirst = false) {
    super();
  }

  norm(x: Value, norm: Norm<Held> | undefined): Value {
    return norm ? rmsNorm(x, this.of(norm.weight), norm.epsilon) : x;
  }

  linear(x: Value, { weight, bias, lora }: Linear<Held, Held>): Value {
    const first = this.weightsFirst;
    const times = (matrix: Value) => matmul(first ? matrix : x, first ? x : matrix, { transposeB: true });
    let y = times(this.of(weight));
    if (lora) {
      const [a, b] = [this.of(lora.a), this.of(lora.b)];
      if (lora.gradient) this.#trained.push([lora.gradient.a, a], [lora.gradient.b, b]);
      const narrow = lora.scale === 1 ? times(a) : mul(times(a), scalar(lora.scale));
      y = add(y, first ? matmul(b, narrow) : matmul(narrow, b, { transposeB: true }));
    }
    if (first) y = transpose(y, [1, 0]);
    return bias ? add(y, this.of(bias)) : y;
  }

  products({ x, norm, linears }: Projection<Held, Held>): { x: Value; ys: Value[] } {
    const source = this.rows(x);
    const normed = this.norm(source, norm);
    return { x: source, ys: linears.map((linear) => this.linear(normed, linear)) };
  }

  /** Queries or keys as they come from their product, and as they meet. Both are [tokens, heads, headSize]. */
  positioned(name: "q" | "k", op: Attention<Held, Plan>): { x: Value; y: Value } {
    const { heads, kvHeads, headSize, cos, sin } = op.plan;
    const x = this.of(op[name], [ANY, name === "q" ? heads : kvHeads, headSize]);
    return { x, y: rotary(this.norm(x, op.norms?.[name]), this.rows(cos), this.rows(sin)) };
  }

  /** softmax(Q Kᵀ / √headSize + mask) V, [tiles, key heads, rows, headSize]. Heads that share keys share a product. */
  tiles(batch: Batch, queries: Held, { cache, plan: { headSize } }: Attention<Held, Plan>) {
    const [rows, seen] = [this.of(batch.queries, [ANY, ANY, ANY]), this.of(batch.seen, [ANY, ANY, ANY])];
    const pick = (table: Held, at: Value) => gather(this.of(table, [ANY, headSize]), at);
    const [q, k, v] = [pick(queries, rows), pick(cache.keys, seen), pick(cache.values, seen)];
    const scores = matmul(mul(q, scalar(headSize ** -0.5)), k, { transposeB: true });
    const y = matmul(softmax(add(scores, this.of(batch.mask, [ANY, 1, ANY, ANY]))), v);
    const unpadded = (x: Value) => mul(x, this.of(batch.counted, [ANY, 1, ANY, 1]));
    return { q, k, v, y, unpadded, ofQueries: (table: Held) => pick(table, rows) };
  }

  /** A convolution's gates as [nodes, 3, width], and its b · x and c as [nodes, width]. */
  gates({ gates, taps }: Convolution<Held>): { all: Value; input: Value; c: Value } {
    const width = taps.shape[1] as number;
    const all = this.of(gates, [ANY, 3, width]);
    const third = (index: number) => {
      const chosen = { data: Float32Array.from([0, 1, 2], (i) => Number(i === index)), shape: [3, 1] };
      return reshape(sum(mul(all, this.of(chosen)), [1]), [ANY, width]);
    };
    return { all, input: mul(third(0), third(2)), c: third(1) };
  }

  /** The rows of the cache that the taps fall on, [nodes, taps, width], with their slots and their weighted sum. */
  filtered({ nodes, taps, cache }: Convolution<Held>): { reached: Value; slots: Int32Array; y: Value } {
    const [count = 0, width = 0] = taps.shape;
    const lineage = lineages(nodes, count);
    // Before the first token there is nothing, which is the node's own row with no weight.
    const slots = Int32Array.from(lineage, (slot, i) => (slot < 0 ? (lineage[i - (i % count)] as number) : slot));
    const present = { data: Float32Array.from(lineage, (slot) => Number(slot >= 0)), shape: [nodes.length, count, 1] };
    const reached = gather(this.rows(cache), this.rows({ data: slots, shape: [nodes.length, count] }));
    return { reached, slots, y: reshape(sum(mul(mul(reached, this.rows(present)), this.of(taps)), [1]), [ANY, width]) };
  }

  head({ x, rows, inverseTemperatures, norm }: Head<Held, Held>): { x: Value; state: Value } {
    const picked = gather(this.rows(x), this.rows(indices(rows)));
    const factors = this.rows({ data: Float32Array.from(inverseTemperatures), shape: [rows.length, 1] });
    return { x: picked, state: mul(this.norm(picked, norm), factors) };
  }

  restricted(logits: Value, { rows, weight, allowed }: Head<Held, Held>): Value {
    if (!allowed?.some(Boolean)) return logits;
    const penalties = zeros(rows.length, weight.shape[0] as number);
    forbid(penalties, allowed);
    return add(logits, this.rows(penalties));
  }

  /** The gradient of `x`, and the new value of each of LoRA's gradients whose matrix has been used since the last call. */
  backward(seeds: [y: Value, gradient: Value][], x: Value): [dX: Value, updates: [Held, Value][]] {
    const trained = this.#trained.splice(0);
    const found: Record<string, Value> = gradients(seeds, {
      x,
      ...Object.fromEntries(trained.map(([, of], i) => [i, of])),
    });
    return [found.x as Value, trained.map(([held], i) => [held, add(found[i] as Value, this.of(held))])];
  }
}

const zip = <A, B>(as: A[], bs: B[]) => as.map((a, i): [A, B] => [a, bs[i] as B]);

export async function openOnnxDevice(name: DeviceName, threads: number): Promise<Device<Held, Held, Plan>> {
  const storage = new Storage(await openRuntime(name, threads));
  const forwardGraph = (rows = 0) => new Graph(name === "cpu" && rows <= FEW_ROWS);
  const free = (...tensors: Held[]) => {
    for (const held of tensors) storage.set(held, undefined);
  };

  return {
    name,
    description: "ONNX Runtime",
    widensWeights: true,
    get downloadedBytes() {
      return storage.downloadedBytes;
    },
    allocate: (shapes) => shapes.map((shape) => ({ shape })),
    free: (tensors) => free(...tensors),
    upload: (tensor) => storage.upload(tensor),
    download: storage.download,
    pack: (weights) => storage.pack(weights),
    snapshot: storage.snapshot,
    copyRows: (...args) => storage.copyRows(...args),

    embed(y, table, tokens, scale) {
      const graph = new Graph();
      return storage.assign(graph, [[y, mul(gather(graph.of(table), graph.rows(indices(tokens))), scalar(scale))]]);
    },

    addNormalized({ x, norm, skip, y }) {
      const graph = new Graph();
      return storage.assign(graph, [[y, add(graph.rows(skip), graph.norm(graph.rows(x), norm))]]);
    },

    normalizeBackward({ norm, dY, dX, ...op }) {
      const graph = new Graph();
      const x = graph.rows(op.x);
      return storage.assign(graph, [[dX, gradients([[graph.norm(x, norm), graph.rows(dY)]], { x }).x]]);
    },

    project(op) {
      const graph = forwardGraph(op.x.shape[0]);
      const results = graph.products(op).ys.map((y) => (op.skip ? add(graph.rows(op.skip), y) : y));
      return storage.assign(graph, zip(op.ys, results));
    },

    projectBackward(op) {
      const graph = new Graph();
      const { x, ys } = graph.products(op);
      const [dX, updates] = graph.backward(zip(ys, op.dYs.map(graph.rows)), x);
      return storage.assign(graph, [[op.dX, op.dSkip ? add(graph.rows(op.dSkip), dX) : dX], ...updates]);
    },

    mlp({ linears, inner, ...op }) {
      const graph = forwardGraph(op.x.shape[0]);
      const { ys } = graph.products({ ...op, linears: [linears.gate, linears.up] });
      const down = graph.linear(mul(ACTIVATIONS[op.activation](ys[0] as Value), ys[1] as Value), linears.down);
      const y = op.skip ? add(graph.rows(op.skip), down) : down;
      return storage.assign(graph, [[op.y, y], ...(inner ? zip([inner.gate, inner.up], ys) : [])]);
    },

    mlpBackward({ linears, inner, ...op }) {
      const graph = new Graph();
      const { x, ys } = graph.products({ ...op, linears: [linears.gate, linears.up] });
      // Kept products stand in for those of the graph, which then only pass their gradients on.
      const [gate, up] = (inner ? [graph.rows(inner.gate), graph.rows(inner.up)] : ys) as [Value, Value];
      const seed: [Value, Value] = [
        graph.linear(mul(ACTIVATIONS[op.activation](gate), up), linears.down),
        graph.rows(op.dY),
      ];
      const passed = inner ? zip(ys, Object.values(gradients([seed], { gate, up }))) : [];
      const [dX, updates] = graph.backward([seed, ...passed], x);
      return storage.assign(graph, [[op.dX, add(graph.rows(op.dSkip), dX)], ...updates]);
    },

    plan: (nodes, heads) => ({
      ...heads,
      ...anglesOf(nodes, heads),
      slots: nodes.map(({ slot }) => slot),
      batches: planTiles(nodes, heads),
    }),

    async attend(op) {
      const { slots, batches } = op.plan;
      const [queries, keys, placing] = [{ shape: op.q.shape }, { shape: op.k.shape }, new Graph()];
      await storage.assign(placing, [
        [queries, placing.positioned("q", op).y],
        [keys, placing.positioned("k", op).y],
      ]);
      await storage.copyRows(op.cache.keys, slots, keys, range(slots.length));
      await storage.copyRows(op.cache.values, slots, op.v, range(slots.length));
      free(op.y, keys);
      for (const batch of batches) {
        const graph = new Graph();
        const { y, unpadded } = graph.tiles(batch, queries, op);
        for (const rows of await storage.run(graph, [unpadded(y)]))
          await storage.addRows(op.y, batch.queries.data, rows);
      }
      free(queries);
    },

    async attendBackward(op) {
      const { dCache, dQ, dK, dV, plan } = op;
      const [queries, placing] = [{ shape: op.q.shape }, new Graph()];
      await storage.assign(placing, [[queries, placing.positioned("q", op).y]]);
      free(dQ);
      for (const batch of plan.batches) {
        const graph = new Graph();
        const { q, k, v, y, unpadded, ofQueries } = graph.tiles(batch, queries, op);
        const results = await storage.run(
          graph,
          Object.values(gradients([[y, unpadded(ofQueries(op.dY))]], { q, k, v })),
        );
        for (const [table, rows] of zip([dQ, dCache.keys, dCache.values], results)) {
          await storage.addRows(table, (table === dQ ? batch.queries : batch.seen).data, rows);
        }
      }
      free(queries);
      await storage.copyRows(dK, range(plan.slots.length), dCache.keys, plan.slots);
      await storage.copyRows(dV, range(plan.slots.length), dCache.values, plan.slots);
      const graph = new Graph();
      const unplaced = (name: "q" | "k", gradient: Held) => {
        const { x, y } = graph.positioned(name, op);
        return [gradient, gradients([[y, graph.of(gradient, y.shape)]], { x }).x] as const;
      };
      await storage.assign(graph, [unplaced("q", dQ), unplaced("k", dK)]);
    },

    async convolve(op) {
      const [inputs, gating, graph] = [{ shape: op.y.shape }, new Graph(), new Graph()];
      await storage.assign(gating, [[inputs, gating.gates(op).input]]);
      await storage.copyRows(
        op.cache,
        op.nodes.map(({ slot }) => slot),
        inputs,
        range(op.nodes.length),
      );
      free(inputs);
      await storage.assign(graph, [[op.y, mul(graph.gates(op).c, graph.filtered(op).y)]]);
    },

    async convolveBackward(op) {
      const outputOf = (graph: Graph) => {
        const [gates, { reached, slots, y }] = [graph.gates(op), graph.filtered(op)];
        return { ...gates, reached, slots, seed: [mul(gates.c, y), graph.rows(op.dY)] as const };
      };
      const [first, second] = [new Graph(), new Graph()];
      const { seed, reached, slots } = outputOf(first);
      for (const rows of await storage.run(first, [gradients([seed], { reached }).reached])) {
        await storage.addRows(op.dCache, slots, rows);
      }
      const own = outputOf(second);
      const dInput = gather(second.rows(op.dCache), second.rows(indices(op.nodes.map(({ slot }) => slot))));
      await storage.assign(second, [[op.dGates, gradients([own.seed, [own.input, dInput]], { all: own.all }).all]]);
    },

    async predict(op, use) {
      const graph = forwardGraph(op.rows.length);
      const logits = graph.restricted(graph.linear(graph.head(op).state, op), op);
      const [probabilities] = await storage.run(graph, [softmax(logits)], true);
      use(probabilities as Tensor);
      discard(probabilities as Tensor);
    },

    async score(op) {
      const graph = new Graph();
      const [{ x, state }, weight] = [graph.head(op), graph.of(op.weight)];
      const target = gather(weight, graph.rows(indices(op.tokens)));
      const logits = graph.restricted(matmul(state, weight, { transposeB: true }), op);
      const [probabilities, normalizer] = [softmax(logits), logSumExp(logits)];
      // Subtracting inside the sum keeps its terms small. Outside, two large numbers would cancel and lose a digit.
      const surprise = sub(normalizer, logits);
      const entropy = sum(mul(probabilities, surprise));
      const throughState = (gradient: Value) => gradients([[state, gradient]], { x }).x;
      const outputs = Object.entries({
        logprobs: sub(sum(mul(state, target)), normalizer),
        ...(op.entropy && { entropy }),
        // The target's row less the expected row. Saying so saves another table the size of the logits.
        ...(op.derivatives && { dLogprobs: throughState(sub(target, matmul(probabilities, weight))) }),
        ...(op.derivatives &&
          op.entropy && { dEntropy: throughState(matmul(mul(probabilities, sub(surprise, entropy)), weight)) }),
      });
      const results = await storage.run(
        graph,
        outputs.map(([, value]) => value),
        true,
      );
      return Object.fromEntries(outputs.map(([key], i) => [key, results[i]])) as never;
    },

    add(to, from) {
      const graph = new Graph();
      return storage.assign(graph, [[to, add(graph.of(to, [ANY]), graph.of(from, [ANY]))]]);
    },

    async squaredNorm(tensors) {
      const total: Held = { shape: [1, 1] };
      for (const tensor of tensors) {
        const graph = new Graph();
        const x = graph.of(tensor, [1, ANY]);
        await storage.assign(graph, [[total, add(graph.of(total), sum(mul(x, x)))]]);
      }
      return (await storage.download(total).finally(() => free(total))).data[0] as number;
    },

    adamW: (tensors, step) => storage.adamW(tensors, step),
    close: () => storage.runtime.close(),
  };
}
