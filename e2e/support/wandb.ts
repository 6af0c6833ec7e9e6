import { gunzipSync } from "node:zlib";
import { listenNode } from "@agl/utils/http";
import { onTestFinished } from "vitest";

/** Stands in for W&B's server, for our plugin and for W&B's own client. It keeps a file as the lines at their offsets. */
export async function wandbServer(key) {
  const runs = new Map();
  const server = { runs, queries: [], isDown: false };

  function graphql({ query, variables = {} }) {
    server.queries.push(query);
    const { name, project, entity, displayName, config } = variables;
    if (query.includes("upsertBucket")) {
      if (!runs.has(name)) runs.set(name, { displayName, config, history: [], summary: [] });
      return {
        upsertBucket: { bucket: { id: name, name, project: { name: project, entity: { name: entity ?? "team" } } } },
      };
    }
    if (query.includes("createRunFiles")) return { createRunFiles: { runID: "", uploadHeaders: [], files: [] } };
    const run = runs.get(name);
    if (!query.includes("historyTail") || !run) return {};
    const { history, summary } = run;
    const tails = { historyTail: JSON.stringify(history.slice(-1)), eventsTail: "[]" };
    const counts = { historyLineCount: history.length, logLineCount: 0, eventsLineCount: 0 };
    const wandbConfig = JSON.stringify(JSON.parse(run.config)._wandb?.value);
    const bucket = { id: name, name, config: run.config, summaryMetrics: summary[0], wandbConfig };
    return { model: { name: project, entity: { name: "team" }, bucket: { ...bucket, ...tails, ...counts } } };
  }

  function stream(run, { files = {}, exitcode }) {
    for (const name of ["history", "summary"]) {
      const { offset = 0, content = [] } = files[`wandb-${name}.${name === "history" ? "jsonl" : "json"}`] ?? {};
      for (const [index, line] of content.entries()) run[name][offset + index] = line;
    }
    run.exitcode = exitcode;
    return { exitcode: null, limits: {} };
  }

  const { url, close } = await listenNode(async (request, response) => {
    const bytes = Buffer.concat(await request.toArray());
    const { authorization, "content-encoding": encoding } = request.headers;
    if (server.isDown) return response.writeHead(503).end("Down.");
    // As a careless server might, it repeats what it was sent.
    if (authorization !== `Basic ${btoa(`api:${key}`)}`) {
      return response.writeHead(401).end(`Not a key: ${authorization}, which is ${atob(authorization.slice(6))}`);
    }
    const body = JSON.parse((encoding === "gzip" ? gunzipSync(bytes) : bytes).toString());
    const id = request.url.match(/^\/files\/team\/[^/]+\/([^/]+)\/file_stream$/)?.[1];
    const reply = id ? stream(runs.get(id), body) : { data: graphql(body) };
    response.setHeader("content-type", "application/json").end(JSON.stringify(reply));
  }, {});
  onTestFinished(close);
  return Object.assign(server, { url });
}
