// What `onnxPolicy()` loads for a model with this tower. Users install the package, and import nothing from it.
export { visionOf } from "./prompt.js";
export { readSettings, type Settings, writeProcessor } from "./settings.js";
export { openTower } from "./tower.js";
