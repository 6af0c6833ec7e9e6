export { bindLlm } from "./access.js";
export { parseChat } from "./apis/chat-schema.js";
export { parseResponses } from "./apis/responses.js";
export { type Gateway, type GatewayOptions, startGateway } from "./gateway.js";
export type { HostedModel } from "./models/hosted.js";
export type { LoggedRequest } from "./monitor.js";
export { type ModelServer, type ServedModel, type ServeModelOptions, serveModel, serveModels } from "./serve.js";
