import { resolve } from "node:path";
import { AglError, type OpenOptions, type Policy, type PolicyPlugin } from "@agl/types";

export const cancelled = (signal?: AbortSignal) =>
  new AglError("AGL_CANCELLED", "The policy's work was cancelled.", { cause: signal?.reason });

export const closed = () => new AglError("AGL_CANCELLED", "The policy has been closed. Open it again to use it.");

/** Whatever breaks once the caller has aborted counts as the abort. */
export function cancellable(open: (context: OpenOptions) => Promise<Policy>): Pick<PolicyPlugin, "open"> {
  return {
    open: (context) =>
      open(context).catch((error) => {
        throw context.signal?.aborted ? cancelled(context.signal) : error;
      }),
  };
}

/** The folder of weights that the option `from` stands for. */
export async function startingPoint(from: string | undefined, context: OpenOptions): Promise<string | undefined> {
  const { root = ".", findCheckpoint = async (dir) => dir } = context;
  return from && findCheckpoint(resolve(root, from));
}

/** `reader` is whatever can read no more than `most` tokens. */
export function checkContextLength(contextLength: number | undefined, reader: string, most: number): void {
  if ((contextLength ?? 0) <= most) return;
  const problem = `\`contextLength\` is ${contextLength}, but ${reader} reads at most ${most} tokens.`;
  throw new AglError("AGL_INVALID_OPTION", `${problem} Lower it or leave it unset.`);
}
