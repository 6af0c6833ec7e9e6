export { localEmbedder } from "./embedder.js";
export { httpEmbedder, launchEmbedder, serveEmbedder } from "./service.js";
