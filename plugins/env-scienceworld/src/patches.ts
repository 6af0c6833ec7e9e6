// What the JAR has no setting for, changed through Java's reflection as each JVM starts.
import { devNull } from "node:os";
import { type Handle, invoke, staticsOf } from "./py4j.js";

type Send = (command: string) => Promise<Handle>;

/** The JAR's Py4J has no password, and runs any Java for whoever connects. So its port closes behind us. */
export async function stopListening(send: Send): Promise<void> {
  const socket = await fieldOf(send, "py4j.GatewayServer", "sSocket");
  await send(invoke(await send(invoke(socket, "get", [{ id: "GATEWAY_SERVER" }])), "close", []));
}

/** The simulator keeps a table of object types in memory, and would also write it into the working folder. */
export async function discardTypeTable(send: Send): Promise<void> {
  const table = await send(invoke(await fieldOf(send, "util.UniqueTypeID$", "MODULE$"), "get", [null]));
  await send(invoke(await fieldOf(send, "util.UniqueTypeID$", "FILENAME_IDS"), "set", [table, devNull]));
}

async function fieldOf(send: Send, className: string, name: string): Promise<Handle> {
  const owner = await send(invoke(staticsOf("java.lang.Class"), "forName", [className]));
  const field = await send(invoke(owner, "getDeclaredField", [name]));
  await send(invoke(field, "setAccessible", [true]));
  return field;
}
