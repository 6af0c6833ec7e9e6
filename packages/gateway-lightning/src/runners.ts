import { attemptsApp, badRequest, forwardingModel } from "@agl/gateway/internal";
import { AglError, type Attempt, type JsonObject, type Rollout } from "@agl/types";
import { type Exact, readJson, writeJson } from "@agl/utils";
import { HTTPException } from "hono/http-exception";
import { forward, type Parts } from "./proxy.js";

const QUOTED_LENGTH = 500;

/** AGL's own gateway in front of the proxy. It gives the agents of `agl runner` each API, and a key for each attempt. */
export function runnersApp(parts: Parts) {
  const { store, options } = parts;
  const model = forwardingModel(options.model ?? "policy", async (route, written, { rollout, signal }) => {
    // Only a running attempt gets this far.
    const { mode, attempt: ref } = rollout as Rollout & { attempt: Attempt };
    const body = readJson(writeJson(written)) as Exact<JsonObject>;
    const request = { ref, isTrain: mode === "train", route, body, signal };
    const { status, response } = await forward(parts, request).catch((error) => {
      if (!(error instanceof HTTPException)) throw error;
      throw new AglError(error.status < 500 ? "AGL_CANCELLED" : "AGL_UPSTREAM", error.message);
    });
    if (status < 400) return response;
    const said = JSON.stringify(response).slice(0, QUOTED_LENGTH);
    const problem = `The trainer's model server answered ${status} (${said}).`;
    throw status === 400 ? badRequest(said, problem) : new AglError("AGL_UPSTREAM", problem);
  });
  return attemptsApp(model, { store, log: options.log });
}
