// ONNX Runtime has one WebGPU context for the whole process, and does not guard it. Two threads inside it at once crash
// the process, so they take turns, in the order in which they asked.
import { getEnvironmentData, setEnvironmentData } from "node:worker_threads";

const KEY = "@agl/gpu-core/turns";
const [NEXT, SERVED] = [0, 1];

/** A thread inherits these from the one that starts it, if that has loaded this module. */
const tickets = (getEnvironmentData(KEY) as Int32Array | undefined) ?? new Int32Array(new SharedArrayBuffer(8));
setEnvironmentData(KEY, tickets);

/** This thread's calls that are under way. They share one turn. */
const calls = new Set<object>();

/** Blocks until no other thread has a turn. Returns the function that ends this one. */
export function takeTurn(): () => void {
  if (calls.size === 0) {
    const ticket = Atomics.add(tickets, NEXT, 1);
    for (let now = Atomics.load(tickets, SERVED); now !== ticket; now = Atomics.load(tickets, SERVED)) {
      Atomics.wait(tickets, SERVED, now);
    }
  }
  const call = {};
  calls.add(call);
  return () => {
    if (calls.delete(call) && calls.size === 0) pass();
  };
}

/** For a thread that is ending, whose calls will never return. */
export function abandonTurn(): void {
  if (calls.size > 0) pass();
  calls.clear();
}

function pass(): void {
  Atomics.add(tickets, SERVED, 1);
  Atomics.notify(tickets, SERVED);
}
