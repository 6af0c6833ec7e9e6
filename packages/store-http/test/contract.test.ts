import { memoryStore } from "@agl/store-memory";
import { storeContract } from "@agl/testing";
import { onTestFinished } from "vitest";
import { httpStore, serveStore } from "../src/index.js";

storeContract("HTTP", async () => {
  const store = memoryStore();
  const server = await serveStore(store, { token: "secret" });
  onTestFinished(() => server.close().then(store.close));
  return httpStore({ url: server.url, token: "secret" });
});
