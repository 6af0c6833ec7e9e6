export { serveLightningGateway } from "./gateway.js";
export type { LightningGatewayOptions } from "./options.js";
