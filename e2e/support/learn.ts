import { Trainer } from "@agl/core";
import { createRecorder } from "@agl/recording";
import { bigramPolicy } from "@agl/testing";

export const user = (content) => ({ role: "user", content });
export const assistant = (content, rest) => ({ role: "assistant", content, ...rest });
export const jsonl = (...lines) => lines.map((line) => JSON.stringify(line)).join("\n");
export const text = (tokens) => Buffer.from(tokens).toString("latin1");

/** Trains with no agent and no tasks. `trained` has each row that got a gradient, and `rows` each as "prompt|response". */
export async function learn(root, algorithm, { policy = bigramPolicy(), wrap, fit, ...config } = {}) {
  const [trained, warnings, steps] = [[], [], []];
  async function open(context) {
    const opened = await policy.open(context);
    const { forwardBackward } = opened;
    opened.forwardBackward = (rows, ...rest) => trained.push(...rows) && forwardBackward(rows, ...rest);
    return Object.assign(opened, wrap?.(opened));
  }
  const logger = { debug() {}, info() {}, warn: (warning) => warnings.push(warning), error() {} };
  const onEvent = (event) => event.type === "step" && steps.push(event.metrics);
  const trainer = new Trainer({ policy: { name: "spy", open }, algorithm, logger, onEvent, ...config });
  const summary = await trainer.fit(undefined, { root, ...fit });
  const rows = trained.map(({ prompt, response }) => `${text(prompt)}|${text(response)}`).toSorted();
  return { summary, trained, rows, warnings, steps };
}

/** Writes a recording. An episode is a list of turns, each a question, its reply, and what else is known of that. */
export async function record(target, ...episodes) {
  const recorder = createRecorder(target);
  for (const [index, turns] of episodes.entries()) {
    const messages = [];
    for (const [question, answer, { model = "m", finish = "end", ...feedback } = {}] of turns) {
      messages.push(typeof question === "string" ? user(question) : question);
      const [request, reply] = [{ messages: [...messages] }, assistant(answer)];
      const { id } = await recorder.record({ request, episode: `e${index}` }, async (id) => ({
        id,
        model,
        reply,
        finish,
      }));
      await recorder.feedback(id, feedback);
      messages.push(reply);
    }
  }
  await recorder.close();
}
