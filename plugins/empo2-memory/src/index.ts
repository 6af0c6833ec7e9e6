export { tipMemory } from "./memory.js";
export { httpMemory, launchMemory, serveMemory } from "./service.js";
