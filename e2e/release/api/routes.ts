// Starts each server, and learns its routes from its router or from what it says of a path that it lacks.
import { serveEmbedder } from "@agl/empo2-embedding";
import { serveMemory } from "@agl/empo2-memory";
import { bindLlm, serveModel } from "@agl/gateway";
import { serveLightningGateway } from "@agl/gateway-lightning";
import { serveStore } from "@agl/store-http";
import { memoryStore } from "@agl/store-memory";
import { bigramPolicy } from "@agl/testing";
import { SmartRouter } from "hono/router/smart-router";
import { TrieRouter } from "hono/router/trie-router";
import { onTestFinished, vi } from "vitest";
import { project } from "../../support/agl.js";

export async function serverRoutes() {
  const store = memoryStore();
  onTestFinished(() => store.close());
  const policy = await bigramPolicy().open({ seed: 0, log: console });
  return {
    "The paths of an attempt's model": attemptPaths(),
    "The routes of a model": await listed(serveModel(policy)),
    "The routes of agl store": await registered(TrieRouter, () => serveStore(store)),
    "The routes of agl gateway": await registered(SmartRouter, () => serveLightningGateway(store), "/healthz"),
    "The routes of agl-empo2-memory": await listed(serveMemory()),
    // It listens before it loads its model, so an empty folder will do.
    "The routes of agl-empo2-embedding": await listed(serveEmbedder({ model: project() })),
  };
}

function attemptPaths() {
  const resource = { resourceType: "proxy_llm", endpoint: "/v1", model: "" };
  const llm = bindLlm(resource, { rolloutId: ":rollout", attemptId: ":attempt" });
  return [llm, llm.as(":role")].map(({ baseURL }) => decodeURIComponent(baseURL));
}

async function listed(starting) {
  const { url, close } = await starting;
  const { error } = await (await fetch(`${url}/no-such-path`, { method: "DELETE" })).json();
  await close();
  return error.message.match(/\b(GET|POST|PUT|PATCH|DELETE) \/(?!no-such-path)[\w/-]*/g);
}

/** `unrouted` are paths that the server answers ahead of its router. Each is reported if it does. */
async function registered(Router, start, ...unrouted) {
  const add = vi.spyOn(Router.prototype, "add");
  const { url, close } = await start();
  const routes = add.mock.calls.map(([method, path]) => `${method} ${path}`);
  add.mockRestore();
  for (const path of unrouted) if ((await fetch(url + path)).ok) routes.push(`GET ${path}`);
  await close();
  return routes;
}
