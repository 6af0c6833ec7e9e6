export interface Filters {
  temperature: number;
  topP: number;
  /** 0 turns it off. */
  topK: number;
}

/** Picks a token by its probability, given `draw` in [0, 1). At temperature 0 it is the likeliest. */
export function chooseToken(probabilities: Float32Array, { temperature, topP, topK }: Filters, draw: number): number {
  if (temperature === 0) return likeliest(probabilities);
  if (topP === 1 && topK === 0) return invert(probabilities, draw);

  const candidates = nucleus(probabilities, topK || probabilities.length, topP);
  const weights = Float32Array.from(candidates, (token) => probabilities[token] as number);
  return candidates[invert(weights, draw * weights.reduce((total, weight) => total + weight))] as number;
}

function likeliest(weights: Float32Array): number {
  let best = 0;
  for (let i = 1; i < weights.length; i++) if ((weights[i] as number) > (weights[best] as number)) best = i;
  return best;
}

/** The first index at which the running total passes `mass`. Common tokens have low ids, so this ends early. */
function invert(weights: Float32Array, mass: number): number {
  let total = 0;
  for (let i = 0; i < weights.length; i++) {
    total += weights[i] as number;
    if (total > mass) return i;
  }
  // Rounding left the total just short.
  return likeliest(weights);
}

/** The `topK` likeliest tokens, cut to the fewest that hold `topP` of their mass. */
function nucleus(probabilities: Float32Array, topK: number, topP: number): number[] {
  const limited = topK < probabilities.length;
  const of = (token: number) => probabilities[token] as number;
  // Sorting the vocabulary would be slow, so a floor is lowered until the tokens above it are enough.
  for (let floor = 1e-3; ; floor = floor > 1e-9 ? floor / 30 : 0) {
    const above: number[] = [];
    for (let token = 0; token < probabilities.length; token++) if (!(of(token) < floor)) above.push(token);
    const top = above.sort((a, b) => of(b) - of(a)).slice(0, topK);
    const mass = top.reduce((total, token) => total + of(token), 0);
    if (floor > 0 && (limited ? top.length < topK : mass < topP)) continue;
    let missing = topP * (limited ? mass : 1);
    return top.filter((token) => {
      const needed = !(missing <= 0);
      missing -= of(token);
      return needed;
    });
  }
}
