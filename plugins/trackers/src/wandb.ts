// W&B documents no HTTP API for logging. These are the requests that its own client makes: GraphQL for the run, and
// a "file stream" of JSON lines for the history.
import { AglError, type Metrics, parseOptions, type TrackedRun, type Tracker } from "@agl/types";
import { z } from "zod";
import { basic, batches, jsonClient, urlSchema } from "./http.js";

const optionsSchema = z.strictObject({
  project: z.string().min(1).default("agl").describe("It is created if there is none."),
  entity: z.string().min(1).optional().describe("The team or user. Unset, `WANDB_ENTITY`, or the key's default."),
  url: urlSchema.optional().describe("The server. Unset, `WANDB_BASE_URL`, or https://api.wandb.ai."),
});
export type WandbOptions = z.input<typeof optionsSchema>;

const UPSERT = `mutation UpsertBucket($name: String, $project: String, $entity: String, $displayName: String, $config: JSONString) {
  upsertBucket(input: { name: $name, modelName: $project, entityName: $entity, displayName: $displayName, config: $config }) {
    bucket { project { name entity { name } } }
  }
}`;
const RESUME = `query RunResumeStatus($name: String!, $project: String, $entity: String) {
  model(name: $project, entityName: $entity) { bucket(name: $name, missingOk: true) { historyLineCount historyTail } }
}`;
/** The server takes a run that has been silent for some minutes to have crashed. */
const HEARTBEAT_MS = 30_000;
const ROWS_A_REQUEST = 500;

type Api = ReturnType<typeof jsonClient>;

/** Logs the run's options as its config, and its metrics by step. The key comes from `WANDB_API_KEY`. */
export function wandb(options: WandbOptions = {}): Tracker {
  const { url, project, entity } = parseOptions("wandb()", optionsSchema, options);
  return {
    name: "W&B",
    async open(run) {
      const { WANDB_API_KEY: key, WANDB_BASE_URL, WANDB_ENTITY } = process.env;
      if (!key) throw new AglError("AGL_UNAUTHORIZED", "There is no key. Set WANDB_API_KEY.");
      const api = jsonClient(url ?? (WANDB_BASE_URL || "https://api.wandb.ai"), basic("api", key.trim()), run.signal);
      let { path, offset, reached } = await findOrCreateRun(api, run, project, entity ?? (WANDB_ENTITY || undefined));
      const heartbeat = setInterval(() => api(path, {}).catch(() => {}), HEARTBEAT_MS).unref();
      run.signal.addEventListener("abort", () => clearInterval(heartbeat));

      // A step has one row, which cannot be changed. So the latest waits, in case it gains metrics.
      const waiting = new Map<number, Metrics>();
      const summary: Metrics = {};
      async function sendRowsBefore(end: number): Promise<void> {
        const rows = [...waiting].filter(([step]) => step < end);
        for (const some of batches(rows, ROWS_A_REQUEST)) {
          const content = some.map(([, row]) => JSON.stringify(row));
          await api(path, { files: { "wandb-history.jsonl": { offset, content } } });
          offset += some.length;
          for (const [step] of some) waiting.delete(step);
        }
      }

      return {
        async write(steps) {
          for (const { step, metrics } of steps) {
            const row = { ...waiting.get(step), ...metrics, _step: step, _timestamp: Date.now() / 1000 };
            Object.assign(summary, row);
            if (step > reached) waiting.set(step, row);
          }
          await sendRowsBefore(summary._step ?? 0);
          await api(path, { files: { "wandb-summary.json": { offset: 0, content: [JSON.stringify(summary)] } } });
        },
        async close(ending) {
          await sendRowsBefore(Infinity);
          await api(path, { complete: true, exitcode: { finished: 0, failed: 1, stopped: 255 }[ending] });
        },
      };
    },
  };
}

/** Gives the path of the run's file stream, how many rows its history has, and the step of the last. */
async function findOrCreateRun(api: Api, run: TrackedRun, project: string, entity: string | undefined) {
  type Upserted = { upsertBucket: { bucket: { project: { name: string; entity: { name: string } } } } };
  type Resumed = { model: { bucket: { historyLineCount: number | null; historyTail: string | null } | null } | null };
  // W&B takes a run without `_wandb.t` for one that has not started.
  const options = { ...run.options, _wandb: { t: {} } };
  const config = Object.fromEntries(Object.entries(options).map(([name, value]) => [name, { value }]));
  const wanted = { name: run.id, project, entity, displayName: run.name, config: JSON.stringify(config) };
  const home = (await graphql<Upserted>(api, UPSERT, wanted)).upsertBucket.bucket.project;

  const place = { entity: home.entity.name, project: home.name, name: run.id };
  const history = (await graphql<Resumed>(api, RESUME, place)).model?.bucket;
  // The tail is JSON for a list of rows, each of which is JSON again.
  const last: string = JSON.parse(history?.historyTail ?? "[]").at(-1) ?? "{}";
  return {
    path: `files/${Object.values(place).map(encodeURIComponent).join("/")}/file_stream`,
    offset: history?.historyLineCount ?? 0,
    reached: Number(JSON.parse(last)._step ?? -1),
  };
}

async function graphql<Data>(api: Api, query: string, variables: object): Promise<Data> {
  const { data, errors } = await api<{ data: Data; errors?: { message: string }[] }>("graphql", { query, variables });
  if (errors?.[0]) throw new AglError("AGL_UNAVAILABLE", `The server refused the run: ${errors[0].message}`);
  return data;
}
