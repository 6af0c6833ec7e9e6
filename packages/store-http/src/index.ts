export { type HttpStoreOptions, httpStore } from "./http-store.js";
export { type ServeOptions, serveStore } from "./serve.js";
