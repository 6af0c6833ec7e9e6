// For AGL's own command. Nothing here is public, and any of it may change in any release.
export { writeGguf } from "./convert/gguf.js";
export { writeOnnx } from "./convert/onnx.js";
