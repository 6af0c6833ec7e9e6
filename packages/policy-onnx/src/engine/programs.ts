import type { Device, Feeds, Program, Tensors, Value } from "@agl/gpu-core";
import type { Architecture } from "../model/architecture.js";
import { attendGraph, headGraph, mixGraph, projectGraph } from "../model/graphs.js";
import type { Lora } from "../model/lora.js";
import type { Weights } from "../model/weights.js";

export type Programs = ReturnType<typeof createPrograms>;

/**
 * The model's programs, each compiled when it first runs. One program serves every layer, and takes the frozen
 * weights as inputs. With `packed`, the forward programs are compiled for each layer around a second copy of its
 * weights: that doubles their memory, and makes products of a few rows three times as fast.
 */
export function createPrograms(
  device: Device,
  architecture: Architecture,
  lora: Lora,
  weights: Weights,
  packed: boolean,
) {
  function lazy<Output extends string>(...args: Parameters<typeof device.compile<Output>>): Program<Output> {
    let program: Promise<Program<Output>> | undefined;
    return {
      async run(...feeds) {
        program ??= device.compile(...args);
        return (await program).run(...feeds);
      },
    };
  }
  const bind = <Output extends string>(program: Program<Output>, frozen: Tensors): Program<Output> => ({
    run: (...feeds: Feeds[]) => program.run(...feeds, frozen),
  });
  function forward<Output extends string>(outputs: Record<Output, Value>): (frozen: Tensors) => Program<Output> {
    const shared = lazy(outputs);
    return (frozen) => (packed ? lazy(outputs, { constants: frozen }) : bind(shared, frozen));
  }

  const [project, mix] = [projectGraph(architecture, lora), mixGraph(architecture, lora)];
  const attend = attendGraph(architecture);
  const { probabilities, logprobs, entropy, logprobSlopes, entropySlopes } = headGraph(architecture);
  const [projectWith, mixWith] = [forward(project.forward), forward({ ...mix.forward, ...mix.inner })];
  const projectBackward = lazy(project.backward);
  const mixBackward = lazy(mix.backward, { given: mix.inner });
  const mixInner = lazy(mix.inner);
  return {
    layers: weights.layers.map((frozen) => ({
      project: projectWith(frozen),
      mix: mixWith(frozen),
      mixInner: bind(mixInner, frozen),
      projectBackward: bind(projectBackward, frozen),
      mixBackward: bind(mixBackward, frozen),
    })),
    attend: lazy(attend.forward),
    attendBackward: lazy(attend.backward),
    predict: forward({ probabilities })(weights.head),
    score: bind(lazy({ logprobs }), weights.head),
    scoreWithSlopes: bind(lazy({ logprobs, logprobSlopes }), weights.head),
    scoreWithEntropy: bind(lazy({ logprobs, logprobSlopes, entropy, entropySlopes }), weights.head),
  };
}
