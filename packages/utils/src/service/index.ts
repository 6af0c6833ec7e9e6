// What a small JSON server needs around its routes: a listener, a client, a command and a launcher for that command.
export { type Ask, clientSchema, connect } from "./client.js";
export { runCommand } from "./command.js";
export { type Launched, launch } from "./launch.js";
export { addressSchema, parseBody, serveRoutes } from "./server.js";
