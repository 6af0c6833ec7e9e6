import { AglError, type Embedder } from "@agl/types";
import { dot, packVector, sum, unit, unpackVector } from "@agl/utils";
import type { Episode } from "./episode.js";

const CAPACITY = 1000;
const FORMAT = 1;

type State = { key: Float32Array; visits: number };
type Saved = { format: number; slots: [slot: string, states: [key: string, visits: number][]][] };

/** Counts visits to the distinct states of each slot. */
export class Novelty {
  #slots = new Map<string, State[]>();

  constructor(private readonly threshold: number) {}

  /**
   * Σ 1/n over each episode's observations, where n counts the visits so far to the state, this one included.
   * Each episode counts from where the step began, so that siblings which do the same earn the same.
   */
  async reward(episodes: Episode[], embedder: Embedder): Promise<number[]> {
    const paths = await Promise.all(
      episodes.map(async ({ slot, steps }) => {
        const keys = await embedder.embed(steps.flatMap(({ observation }) => observation ?? []));
        const states = this.#slots.get(slot) ?? [];
        this.#slots.set(slot, states);
        return { states, keys: keys.map(unit) };
      }),
    );
    const rewards = paths.map(({ states, keys }) => {
      const own = states.map((state) => ({ ...state }));
      return sum(keys.map((key) => 1 / this.#visit(own, key)));
    });
    for (const { states, keys } of paths) for (const key of keys) this.#visit(states, key);
    return rewards;
  }

  #visit(states: State[], key: Float32Array): number {
    let [nearest, best]: [State | undefined, number] = [undefined, this.threshold];
    for (const state of states) {
      const similarity = dot(state.key, key);
      if (similarity > best) [nearest, best] = [state, similarity];
    }
    if (nearest) return ++nearest.visits;
    if (states.push({ key, visits: 1 }) > CAPACITY) states.shift();
    return 1;
  }

  save(): Saved {
    const pack = ({ key, visits }: State): [string, number] => [packVector(key), visits];
    return { format: FORMAT, slots: [...this.#slots].map(([slot, states]) => [slot, states.map(pack)]) };
  }

  load({ format, slots }: Saved): void {
    if (format !== FORMAT) {
      const problem = `The checkpoint's visit counts have format ${format}, and this release reads format ${FORMAT}.`;
      throw new AglError("AGL_UNSUPPORTED", `${problem} Upgrade AGL.`);
    }
    const unpack = ([key, visits]: [string, number]) => ({ key: unpackVector(key), visits });
    this.#slots = new Map(slots.map(([slot, states]) => [slot, states.map(unpack)]));
  }
}
