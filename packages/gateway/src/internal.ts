// For AGL's own packages. Nothing here is a promise.
export { parseChat } from "./apis/chat-schema.js";
export { attemptsApp } from "./gateway.js";
export { parseJson } from "./json.js";
export { forwardingModel } from "./models/hosted.js";
export { badRequest, postWithRetries } from "./models/upstream.js";
