import { AglError } from "@agl/types";
import { serveDashboard } from "../dashboard/server.js";
import type { Source } from "../dashboard/views.js";
import { openRun } from "../inspect/open-run.js";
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
  if (dirs.length === 0 && location === undefined) {
    throw new AglError("AGL_INVALID_OPTION", "There is nothing to show. Name run folders, or a store with --store.");
  }
  const sources: Source[] = [];
  try {
    for (const dir of dirs) {
      const run = await openRun(dir, location);
      sources.push({ name: dir, run, store: run.store });
    }
    if (location !== undefined && dirs.length === 0) {
      sources.push({ name: "The store", run: null, store: await openStore(location, { create: false }) });
      await sources[0]?.store?.listWorkers();
    }
    const server = await serveDashboard(sources, { host, port, token, log });
    log.info(`Open ${server.url}/${token ? "t/<token>/" : ""} in a browser. Ctrl-C stops the dashboard.`);
    await session.stopped();
    await server.close();
  } finally {
    await Promise.all(sources.map(({ store }) => store?.close()));
  }
}
