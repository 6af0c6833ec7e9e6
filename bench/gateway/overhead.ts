// A call through the gateway, beside the same bytes from a bare HTTP server.
import { join } from "node:path";
import { bindLlm, startGateway } from "@agl/gateway";
import { sqliteStore } from "@agl/store-sqlite";
import { readCall, type Sampler } from "@agl/types";
import { listenNode } from "@agl/utils/http";
import { median, quantile, row, table } from "../harness.js";
import { opening, toolResult, tools } from "./workload.js";

const WORKLOADS = [
  { name: "One question", turns: 1, stream: false },
  { name: "One question, streamed", turns: 1, stream: true },
  { name: "Tool loop of 10 turns", turns: 10, stream: false },
  { name: "Tool loop of 40 turns", turns: 40, stream: false },
];
const WARM_UP_CALLS = 200;
const CALLS = 1000;

export async function overhead(model: Sampler, folder: string): Promise<void> {
  const store = sqliteStore(join(folder, "store.sqlite"));
  const gateway = await startGateway({ store, model, log: console });
  let lastAnswer = "";
  const bare = await listenNode((request, response) => request.resume().on("end", () => response.end(lastAnswer)), {});

  async function timed(url: string, key: string, body: string): Promise<number> {
    const start = performance.now();
    const response = await fetch(url, { method: "POST", headers: { authorization: `Bearer ${key}` }, body });
    lastAnswer = await response.text();
    if (!response.ok) throw new Error(lastAnswer);
    return performance.now() - start;
  }

  /** Each call goes to both servers in turn, so that a busy machine slows them alike. */
  async function rollOut({ turns, stream }: (typeof WORKLOADS)[number]) {
    const [rollout] = await store.enqueue([{ input: null, start: {}, sampling: { seed: 1 } }]);
    if (!rollout?.attempt) throw new Error("The store started no attempt.");
    const { baseURL, apiKey } = bindLlm(gateway.resource, rollout.attempt);
    const messages = opening();
    const times = [];
    for (let turn = 1; turn <= turns; turn++) {
      const body = JSON.stringify({ messages, tools, stream });
      const through = await timed(`${baseURL}/chat/completions`, apiKey, body);
      times.push({ through, direct: await timed(bare.url, apiKey, body) });
      if (turn < turns) messages.push(JSON.parse(lastAnswer).choices[0].message, toolResult());
    }
    gateway.release(rollout.id);
    const calls = (await store.listSpans(rollout.id)).map(readCall);
    if (calls.length !== turns) throw new Error(`${turns} calls left ${calls.length} records.`);
    return times.map((time, turn) => ({ ...time, tokens: calls[turn]?.prompt?.length ?? 0 }));
  }

  try {
    table("Workload", "Median prompt", "Bare server", "Gateway", "Ratio", "Added, median", "Added, 95th percentile");
    for (const workload of WORKLOADS) {
      const all = [];
      while (all.length < WARM_UP_CALLS + CALLS) all.push(...(await rollOut(workload)));
      const calls = all.slice(WARM_UP_CALLS);
      const middle = (key: "direct" | "through" | "tokens") => median(calls.map((call) => call[key]));
      const [direct, through] = [middle("direct"), middle("through")];
      const added = calls.map(({ through, direct }) => through - direct);
      const ms = (time: number) => `${time.toFixed(2)} ms`;
      const prompt = `${middle("tokens").toLocaleString("en")} tokens`;
      row(
        workload.name,
        prompt,
        ms(direct),
        ms(through),
        through / direct,
        ms(median(added)),
        ms(quantile(added, 0.95)),
      );
    }
  } finally {
    await Promise.all([gateway.close(), bare.close()]);
    await store.close();
  }
}
