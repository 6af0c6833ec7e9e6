export type { Entry, Records, Scope, Storage, Tables } from "./storage.js";
export { createStore } from "./store.js";
