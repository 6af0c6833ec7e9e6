import { isDeepStrictEqual } from "node:util";
import type { Call, Failure } from "@agl/types";

/** Refusals that the request earned. They would come again, so an agent may score them. */
const EARNED = new Set(["AGL_INVALID_INPUT", "AGL_CONTEXT_LENGTH", "AGL_UNSUPPORTED"]);

/**
 * The first failure of the model, and not of a request, that no retry of that request made up for. An agent may drop
 * a call by choice, so that is the model's failure only if the agent kept asking, or was never answered at all.
 */
export function outageIn(calls: readonly Call[]): Failure | undefined {
  const isAnswered = ({ outcome }: Call) => outcome === "ok";
  const asked = (call: Call) => call.request ?? call.prompt;
  return calls.find((call, index) => {
    if (isAnswered(call) || EARNED.has(call.error?.code ?? "")) return false;
    const isSame = (other: Call) => isDeepStrictEqual(asked(other), asked(call));
    if (call.outcome === "error") return !calls.slice(index).filter(isSame).some(isAnswered);
    const tries = calls.filter(isSame);
    return !(tries.length > 1 ? tries : calls).some(isAnswered);
  })?.error;
}
