import type { Device, Feeds, Program, Tensors, Value } from "@agl/gpu-core";
import type { Architecture } from "../model/architecture.js";
import { attendGraph, bridgeGraph, headGraph, type Layout, mixGraph, projectGraph } from "../model/graphs.js";
import type { Lora } from "../model/lora.js";
import { bridgesOf, type Weights } from "../model/weights.js";

/** Up to here, the `fewRows` layout is the faster on a CPU. */
const FEW_ROWS = 96;

export type Programs = ReturnType<typeof createPrograms>;

/** A program that has yet to be given the frozen weights of a layer, or of the head. */
type Template<Output extends string> = (frozen: Tensors) => Program<Output>;

/**
 * The model's programs, each compiled when it first runs. On the CPU one program serves every layer and reads the
 * weights in place, so there is one copy of them. On a GPU, or with 8-bit weights, each layer has its own, which holds
 * its weights in the form that it needs.
 */
export function createPrograms(
  device: Device,
  architecture: Architecture,
  lora: Lora,
  weights: Weights,
  { quantized = false } = {},
) {
  const inPlace = device.name === "cpu" && !quantized;

  function lazy<Output extends string>(...args: Parameters<typeof device.compile<Output>>): Program<Output> {
    let program: Promise<Program<Output>> | undefined;
    return {
      async run(...feeds) {
        program ??= device.compile(...args);
        return (await program).run(...feeds);
      },
    };
  }

  function template<Output extends string>(outputs: Record<Output, Value>, given?: Record<string, Value>) {
    const shared = lazy(outputs, { given });
    return (frozen: Tensors): Program<Output> =>
      inPlace
        ? { run: (...feeds: Feeds[]) => shared.run(...feeds, frozen) }
        : lazy(outputs, { given, constants: frozen, quantized, lean: frozen !== weights.head });
  }

  /** Chooses the layout by the rows of `x`, which is in the first of the feeds. */
  function eitherLayout<Output extends string>(graph: (layout: Layout) => Record<Output, Value>): Template<Output> {
    const templates = [template(graph("manyRows")), template(graph("fewRows"))] as const;
    return (frozen) => {
      const [many, few] = [templates[0](frozen), templates[1](frozen)];
      const isFew = ({ x }: Feeds = {}) => inPlace && (x?.shape[0] as number) <= FEW_ROWS;
      return { run: (...feeds) => (isFew(feeds[0]) ? few : many).run(...feeds) };
    };
  }

  const project = (layout: Layout) => projectGraph(architecture, lora, layout);
  const mix = (layout: Layout) => mixGraph(architecture, lora, layout);
  const attend = attendGraph(architecture);
  const { backward, inner, forward } = mix("manyRows");
  const layer = {
    project: eitherLayout((layout) => project(layout).forward),
    mix: eitherLayout((layout) => mix(layout).forward),
    bridge: eitherLayout((layout) => bridgeGraph(architecture, lora, layout)),
    mixKeeping: template({ ...forward, ...inner }),
    mixInner: template(inner),
    projectBackward: template(project("manyRows").backward),
    mixBackward: template(backward, inner),
  };
  const { logprobs, entropy, logprobSlopes, entropySlopes } = headGraph(architecture, "manyRows");
  const predict = eitherLayout((layout) => ({ probabilities: headGraph(architecture, layout).probabilities }));
  return {
    layers: weights.layers.map((frozen) => ({
      project: layer.project(frozen),
      mix: layer.mix(frozen),
      mixKeeping: layer.mixKeeping(frozen),
      mixInner: layer.mixInner(frozen),
      projectBackward: layer.projectBackward(frozen),
      mixBackward: layer.mixBackward(frozen),
    })),
    bridges: bridgesOf(weights.layers).map(layer.bridge),
    attend: lazy(attend.forward),
    attendBackward: lazy(attend.backward),
    predict: predict(weights.head),
    score: template({ logprobs })(weights.head),
    scoreWithSlopes: template({ logprobs, logprobSlopes })(weights.head),
    scoreWithEntropy: template({ logprobs, logprobSlopes, entropy, entropySlopes })(weights.head),
  };
}
