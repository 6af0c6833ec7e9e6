import { AglError, type Loss, type Row, type Tokens } from "@agl/types";
import type { Derivatives } from "./engine.js";

interface Limits {
  vocabulary: number;
  contextLength: number;
}

const invalid = (message: string) => new AglError("AGL_INVALID_INPUT", message);

/** `following` is how many tokens must fit after the sequence. */
export function checkSequence(
  what: string,
  prompt: Tokens,
  response: Tokens,
  following: number,
  { vocabulary, contextLength }: Limits,
): void {
  if (prompt.length === 0) throw invalid(`${what} has an empty prompt. Give it at least one token.`);
  const length = prompt.length + response.length;
  if (length + following > contextLength) {
    const problem = `${what} has ${length} tokens, and the context holds ${contextLength}, reply included.`;
    throw new AglError("AGL_CONTEXT_LENGTH", `${problem} Shorten it, or use a longer \`contextLength\`.`);
  }
  for (const tokens of [prompt, response]) {
    for (const token of tokens) {
      if (Number.isInteger(token) && token >= 0 && token < vocabulary) continue;
      throw invalid(
        `${what} holds ${token}, but token ids run from 0 to ${vocabulary - 1}. Encode it with this policy.`,
      );
    }
  }
}

/** The part of a row that the engine needs. The rest may not even be able to cross threads. */
export function plainRow({ prompt, response, mask, temperature = 1 }: Row, index: number, limits: Limits): Row {
  const what = `Row ${index}`;
  checkSequence(what, prompt, response, 0, limits);
  if (mask && mask.length !== response.length) {
    throw invalid(`${what} has a mask of ${mask.length} for a response of ${response.length}. Make them as long.`);
  }
  if (!(temperature >= 0 && Number.isFinite(temperature))) {
    throw invalid(`${what} has the temperature ${temperature}. Give it a number from 0 up.`);
  }
  return { prompt, response, mask: mask && Array.from(mask), temperature };
}

export function derivativesOf(result: ReturnType<Loss>, { response }: Row, entropy: boolean): Derivatives {
  const checked = (name: string, values?: ArrayLike<number>) => {
    if (values?.length === response.length) return Float32Array.from(values);
    throw invalid(
      `The loss gave ${values?.length ?? "no"} ${name} for ${response.length} tokens. Return one for each.`,
    );
  };
  if (result.dEntropy && !entropy) {
    throw invalid("The loss gave dEntropy, but entropy was not computed. Pass `{ entropy: true }` to forwardBackward.");
  }
  return {
    dLogprobs: checked("dLogprobs", result.dLogprobs),
    dEntropy: result.dEntropy && checked("dEntropy", result.dEntropy),
  };
}
