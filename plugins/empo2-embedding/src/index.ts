export { httpEmbedder, launchEmbedder } from "./client.js";
export { localEmbedder } from "./embedder.js";
export { serveEmbedder } from "./server.js";
