export type { Entry, Records, Storage, Tables } from "./storage.js";
export { createStore } from "./store.js";
