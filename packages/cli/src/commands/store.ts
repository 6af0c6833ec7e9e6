import { serveStore } from "@agl/store-http";
import { nameOfStore, openStore } from "../open-store.js";
import type { Session } from "../session.js";

interface Flags {
  port: number;
  host: string;
  db?: string;
  token?: string;
}

export async function store({ db = "store.sqlite", host, port, token }: Flags, session: Session) {
  const { log } = session;
  const backend = await openStore(db);
  try {
    // Listening comes first, so that a busy port or a missing token leaves no new file behind.
    const server = await serveStore(backend, { host, port, token: token || undefined, log });
    try {
      // A store opens on first use, and one that cannot be used should say so now.
      await backend.listResources({ latest: true });
      log.info(`Serving ${nameOfStore(db)} at ${server.url}. Ctrl-C stops it.`);
      await session.stopped();
    } finally {
      await server.close();
    }
  } finally {
    await backend.close();
  }
}
