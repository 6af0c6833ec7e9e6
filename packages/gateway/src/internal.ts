// For AGL's own packages. Nothing here is a promise.
export { attemptsApp } from "./gateway.js";
export { badRequest, forwardingModel } from "./models/hosted.js";
