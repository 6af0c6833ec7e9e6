export { httpMemory, launchMemory } from "./client.js";
export { tipMemory } from "./memory.js";
export { serveMemory } from "./server.js";
