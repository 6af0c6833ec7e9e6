// MLflow's REST API: https://mlflow.org/docs/latest/api_reference/rest-api.html
import { AglError, parseOptions, type TrackedRun, type Tracker } from "@agl/types";
import { z } from "zod";
import { basic, batches, jsonClient, urlSchema } from "./http.js";

const optionsSchema = z.strictObject({
  url: urlSchema.optional().describe("The tracking server. Unset, `MLFLOW_TRACKING_URI`."),
  experiment: z.string().min(1).default("agl").describe("Its name. It is created if there is none."),
});
export type MlflowOptions = z.input<typeof optionsSchema>;

/** The tag by which a resumed run finds itself. */
const ID_TAG = "agl.run_id";
const STATUSES = { finished: "FINISHED", stopped: "KILLED", failed: "FAILED" };
/** The most that the server takes in one request, and in one parameter. */
const LIMITS = { metrics: 1000, params: 100, characters: 6000 };

interface Run {
  info: { run_id: string };
  /** `metrics` has the latest point of each. */
  data?: { metrics?: { key: string; step?: number }[]; params?: { key: string }[] };
}
type Api = ReturnType<typeof jsonClient>;

/** Logs the run's options as parameters, and its metrics by step. */
export function mlflow(options: MlflowOptions = {}): Tracker {
  const { url, experiment } = parseOptions("mlflow()", optionsSchema, options);
  return {
    name: "MLflow",
    async open(run) {
      const api = connect(url, run.signal);
      const { info, data } = await findOrCreateRun(api, await findOrCreateExperiment(api, experiment), run);
      const { run_id } = info;
      await api("runs/update", { run_id, status: "RUNNING" });

      // The server lets neither a parameter change nor a point be taken back, so what it has stays.
      const params = Object.entries(run.options)
        .map(([name, value]) => ({ key: keyOf(name), value: String(value).slice(0, LIMITS.characters) }))
        .filter(({ key }) => !data?.params?.some((param) => param.key === key));
      for (const some of batches(params, LIMITS.params)) await api("runs/log-batch", { run_id, params: some });
      const reached = new Map(data?.metrics?.map(({ key, step = 0 }) => [key, step]));

      return {
        async write(steps) {
          const timestamp = Date.now();
          const points = steps
            .flatMap(({ step, metrics }) =>
              Object.entries(metrics).map(([name, value]) => ({ key: keyOf(name), value, step, timestamp })),
            )
            .filter(({ key, step }) => step > (reached.get(key) ?? -1));
          for (const metrics of batches(points, LIMITS.metrics)) await api("runs/log-batch", { run_id, metrics });
        },
        close: (ending) => api("runs/update", { run_id, status: STATUSES[ending], end_time: Date.now() }),
      };
    },
  };
}

/** Takes the variables that MLflow's own client does. */
function connect(url: string | undefined, signal: AbortSignal): Api {
  const { MLFLOW_TRACKING_URI, MLFLOW_TRACKING_TOKEN: token } = process.env;
  const { MLFLOW_TRACKING_USERNAME: user, MLFLOW_TRACKING_PASSWORD: password } = process.env;
  const server = urlSchema.safeParse(url ?? MLFLOW_TRACKING_URI).data;
  if (!server) {
    throw new AglError("AGL_INVALID_OPTION", "Give mlflow() a `url`, or set MLFLOW_TRACKING_URI to an http(s) URL.");
  }
  const authorization = user && password ? basic(user, password) : token ? `Bearer ${token}` : undefined;
  return jsonClient(`${server.replace(/\/$/, "")}/api/2.0/mlflow`, authorization, signal);
}

async function findOrCreateExperiment(api: Api, name: string): Promise<string> {
  type Experiment = { experiment_id: string };
  try {
    const query = new URLSearchParams({ experiment_name: name });
    return (await api<{ experiment: Experiment }>(`experiments/get-by-name?${query}`)).experiment.experiment_id;
  } catch (error) {
    if (!AglError.is(error, "AGL_NOT_FOUND")) throw error;
    return (await api<Experiment>("experiments/create", { name })).experiment_id;
  }
}

async function findOrCreateRun(api: Api, experiment_id: string, { id, name }: TrackedRun): Promise<Run> {
  const filter = `tags.\`${ID_TAG}\` = '${id}'`;
  const { runs } = await api<{ runs?: Run[] }>("runs/search", { experiment_ids: [experiment_id], filter });
  if (runs?.[0]) return runs[0];
  const fresh = { experiment_id, run_name: name, start_time: Date.now(), tags: [{ key: ID_TAG, value: id }] };
  return (await api<{ run: Run }>("runs/create", fresh)).run;
}

/** One name that is not a plain relative path would have the server refuse its whole batch. */
function keyOf(name: string): string {
  const parts = name.slice(0, 240).split("/");
  return parts.map((part) => part.replace(/[^\p{L}\p{N}_. -]|^\.+|^$/gu, "_")).join("/");
}
