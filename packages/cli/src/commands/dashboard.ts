import { existsSync } from "node:fs";
import { AglError } from "@agl/types";
import { Catalog } from "../dashboard/catalog.js";
import { serveDashboard } from "../dashboard/server.js";
import { openStore } from "../open-store.js";
import type { Session } from "../session.js";

interface Flags {
  host: string;
  port: number;
  token?: string;
  store?: string;
}

export async function dashboard(dirs: string[], flags: Flags, session: Session): Promise<void> {
  const { log } = session;
  const { host, port, token, store: location } = flags;
  const missing = dirs.find((dir) => !existsSync(dir));
  if (missing) throw new AglError("AGL_NOT_FOUND", `There is no ${missing}. Name runs, or a folder that holds them.`);

  const store = location === undefined ? null : await openStore(location, { create: false });
  const catalog = new Catalog(dirs.length > 0 || store ? dirs : ["runs"], store);
  try {
    // A store that cannot be reached is reported here, and not in the page.
    await Promise.all([store?.listWorkers(), catalog.scan()]);
    const server = await serveDashboard(catalog, { host, port, token, log });
    log.info(`Open ${server.url}/${token ? "t/<token>/" : ""} in a browser. Ctrl-C stops the dashboard.`);
    await session.stopped();
    await server.close();
  } finally {
    await catalog.close();
    await store?.close();
  }
}
