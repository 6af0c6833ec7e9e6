import { AglError, jsonObjectSchema } from "@agl/types";
import { type Exact, readJson, spellingAt, writeJson } from "@agl/utils";
import { readBytes } from "@agl/utils/http";
import type { HttpBindings } from "@hono/node-server";
import { type Context, Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { z } from "zod";
import { addEvent, eventOut, listEvents } from "./events.js";
import { checkOpen, forward, type Parts } from "./proxy.js";
import { replay } from "./replay.js";
import { asTriplets, withLatestRoutes, withoutRoutes } from "./triplets.js";
import { viewOf } from "./view.js";
import * as wire from "./wire.js";
import { parse, refusal } from "./wire.js";

/** The trainer sends a whole validation set in one request. */
const MAX_BODY_MIB = 128;
const OK = { status: "ok" };
const STATUS_OF: Record<string, ContentfulStatusCode> = {
  AGL_INVALID_INPUT: 400,
  AGL_NOT_FOUND: 404,
  AGL_CONFLICT: 409,
  AGL_TOO_LARGE: 413,
  AGL_UNSUPPORTED: 501,
  AGL_UNAVAILABLE: 503,
  AGL_STORAGE: 507,
};

type Env = { Bindings: HttpBindings };

async function jsonOf(c: Context<Env>, refuse: (problem: string) => Error, ifEmpty?: object): Promise<Exact> {
  const text = String(await readBytes(c.env.incoming, MAX_BODY_MIB, "Send less at a time."));
  try {
    return text === "" ? { value: ifEmpty } : readJson(text);
  } catch (error) {
    throw AglError.is(error) ? error : refuse("The body is not valid JSON.");
  }
}

async function bodyOf<Schema extends z.ZodType>(c: Context<Env>, schema: Schema): Promise<Exact<z.output<Schema>>> {
  const { value, spelling } = await jsonOf(c, (msg) => refusal(422, [{ type: "json_invalid", loc: ["body"], msg }]));
  return { value: parse(schema, value), spelling };
}

/** Every route of the protocol that needs the key. `onDelete` is told of each rollout that has gone. */
export function createRoutes(parts: Parts, onDelete: (rolloutId: string) => void): Hono<Env> {
  const { store, rollouts, traffic, options } = parts;
  const app = new Hono<Env>({ strict: false });
  app.notFound(() => refusal(404, "Not Found").getResponse());
  app.onError((error, c) => {
    if (error instanceof HTTPException) return error.getResponse();
    const known = AglError.is(error) ? STATUS_OF[error.code] : undefined;
    if ((known ?? 500) >= 500 && !c.req.raw.signal.aborted) options.log.error(`${c.req.path} failed:`, error);
    return refusal(known ?? 500, known ? error.message : "The gateway failed. Its log has the cause.").getResponse();
  });
  const json = (value: unknown, status = 200) =>
    new Response(writeJson(value), { status, headers: { "content-type": "application/json" } });

  app.post("/api/rollouts", async (c) => {
    return json((await rollouts.create(await bodyOf(c, wire.newRolloutsSchema))).map(viewOf), 201);
  });
  app.get("/api/rollouts", async (c) => {
    const query = parse(wire.listQuerySchema, { ...c.req.query(), state_in: c.req.queries("state_in") }, "query");
    return json((await rollouts.list(query.state_in, Math.max(0, query.limit))).map(viewOf));
  });
  app.get("/api/rollouts/terminal", async (c) => {
    return json(await rollouts.terminal(parse(wire.terminalQuerySchema, c.req.query(), "query")));
  });
  app.get("/api/rollouts/:id", async (c) => {
    const rollout = await rollouts.get(c.req.param("id"));
    const attempts = new Set((await listEvents(store, rollout.id)).map(({ attempt_id }) => attempt_id));
    return json({ rollout: viewOf(rollout), attempts: [...attempts] });
  });
  app.patch("/api/rollouts/:id", async (c) => {
    return json(viewOf(await rollouts.patch(c.req.param("id"), (await bodyOf(c, wire.patchSchema)).value.status)));
  });
  app.delete("/api/rollouts/:id", async (c) => {
    await rollouts.delete(c.req.param("id"));
    onDelete(c.req.param("id"));
    return c.body(null, 204);
  });

  app.post("/api/rollouts/:id/attempt/:attemptId/events", async (c) => {
    const { value: event, spelling } = await bodyOf(c, wire.newEventSchema);
    const { id } = await rollouts.get(c.req.param("id"));
    const ref = { rolloutId: id, attemptId: c.req.param("attemptId") };
    return json(eventOut(await addEvent(store, ref, event, spellingAt(spelling, "data"))));
  });
  app.get("/api/rollouts/:id/events", async (c) => {
    const { rollout_id, status } = viewOf(await rollouts.get(c.req.param("id")));
    const { event_type: type, format, include_routed_experts } = parse(wire.eventsQuerySchema, c.req.query(), "query");
    const all = await listEvents(store, rollout_id, status.last_attempt_id ?? "0");
    const routed = include_routed_experts ? withLatestRoutes(all) : all.map(withoutRoutes);
    const events = routed.filter(({ event_type }) => type === undefined || event_type === type);
    return json((format === "triplet" ? asTriplets(events) : events).map(eventOut));
  });

  app.post("/api/models", async (c) => {
    const { value: servers } = await bodyOf(c, wire.modelsSchema);
    traffic.register(servers);
    return json(servers, 201);
  });
  app.delete("/api/models", () => {
    traffic.clear();
    return json(OK);
  });
  app.post("/proxy/pause", async (c) => {
    traffic.pause((await bodyOf(c, wire.pauseSchema)).value);
    return json(traffic.state);
  });
  app.post("/proxy/resume", () => {
    traffic.resume();
    return json(traffic.state);
  });
  app.get("/proxy/state", () => json(traffic.state));

  app.post("/proxy/rollout/:rolloutId/attempt/:attemptId/mode/:mode/openai/v1/:path{.+}", async (c) => {
    const { mode, path, ...ref } = c.req.param();
    if (!["train", "val"].includes(mode) || !["chat/completions", "completions"].includes(path)) return c.notFound();
    await checkOpen(rollouts, ref.rolloutId);
    const { value, spelling } = await jsonOf(c, (problem) => refusal(400, problem), {});
    const { data: body } = jsonObjectSchema.safeParse(value);
    if (!body) throw refusal(400, "The body must be a JSON object that nests at most 100 levels deep.");
    const { paused, reason, retry_after_seconds } = traffic.state;
    if (paused && options.refuseWhenPaused) {
      const headers = { "retry-after": String(retry_after_seconds), "x-agl-paused": "true" };
      return c.json({ error: "gateway paused", reason }, 429, headers);
    }
    const request = { ref, isTrain: mode === "train", route: `/${path}`, signal: c.req.raw.signal };
    const { status, response } = await forward(parts, { ...request, body: { value: body, spelling } });
    if (!body.stream || status >= 400) return json(response, status);
    return c.body(replay(response, body), 200, { "content-type": "text/event-stream" });
  });
  return app;
}
