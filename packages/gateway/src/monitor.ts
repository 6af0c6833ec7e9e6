// What a served model tells its operators: a record of each request, and Prometheus metrics that add those up.
import type { ServerResponse } from "node:http";
import { failureOf, type Logger, type Recorder } from "@agl/types";
import { Counter, Gauge, Histogram, Registry } from "prom-client";
import type { Model } from "./models/model.js";

/** It holds nothing that a caller wrote, so no prompt or key can reach a log through it. */
export interface LoggedRequest {
  /** When it arrived, in ISO 8601. */
  time: string;
  /** Such as "POST /chat/completions", or "other". */
  route: string;
  /** 499 if the reply was cut off, by either side. */
  status: number;
  seconds: number;
  model?: string;
  checkpoint?: string;
  /** The reply's. */
  id?: string;
  promptTokens?: number;
  completionTokens?: number;
}

/** From a cached prompt on a small model to a long reply on a CPU. */
const BUCKETS = [0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300];

interface Watched {
  models: Model[];
  /** How many calls are being answered or are waiting. */
  queued(): number;
  recorder: Recorder | undefined;
  onRequest: ((request: LoggedRequest) => void) | undefined;
  log: Logger;
}

export function createMonitor({ models, queued, recorder, onRequest, log }: Watched) {
  const registry = new Registry();
  const metric = (name: string, help: string, ...labelNames: string[]) => ({
    name,
    help,
    labelNames,
    registers: [registry],
  });
  const requests = new Counter(metric("agl_requests_total", "Requests that have ended.", "route", "model", "status"));
  const duration = new Histogram({
    ...metric("agl_request_duration_seconds", "Time to the last byte of a request that succeeded.", "route", "model"),
    buckets: BUCKETS,
  });
  const tokens = new Counter(metric("agl_tokens_total", "Tokens of the calls that were answered.", "model", "kind"));
  const queue = new Gauge(metric("agl_queued_calls", "Calls that are being answered or are waiting."));
  const lost = new Counter(metric("agl_recording_lost_total", "Calls that were answered and could not be recorded."));
  const memory = new Gauge(metric("process_resident_memory_bytes", "Resident memory."));
  const served = new Gauge(metric("agl_model_info", "The checkpoint behind each model.", "model", "checkpoint"));
  for (const { name, checkpoint = "" } of models) served.set({ model: name, checkpoint }, 1);

  function count({ route, model = "", status, seconds, promptTokens, completionTokens }: LoggedRequest): void {
    requests.inc({ route, model, status });
    if (status === 200) duration.observe({ route, model }, seconds);
    if (promptTokens) tokens.inc({ model, kind: "prompt" }, Math.max(0, promptTokens));
    if (completionTokens) tokens.inc({ model, kind: "completion" }, Math.max(0, completionTokens));
  }

  return {
    /** Gives the request's record, for its handler to add to. It is counted and logged when the response ends. */
    watch(route: string, response: ServerResponse): LoggedRequest {
      const start = performance.now();
      const logged: LoggedRequest = { time: new Date().toISOString(), route, status: 0, seconds: 0 };
      response.once("close", () => {
        logged.status = response.writableEnded ? response.statusCode : 499;
        logged.seconds = Number(((performance.now() - start) / 1000).toFixed(4));
        count(logged);
        try {
          onRequest?.(logged);
        } catch (error) {
          log.warn(`The server's onRequest threw: ${failureOf(error).message}`);
        }
      });
      return logged;
    },

    async sendMetrics(response: ServerResponse): Promise<undefined> {
      queue.set(queued());
      memory.set(process.memoryUsage.rss());
      lost.reset();
      lost.inc(recorder?.lost ?? 0);
      response.setHeader("content-type", registry.contentType).end(await registry.metrics());
    },
  };
}
