export { openNativeDevice } from "./device.js";
export { instructionSets } from "./kernels.js";
