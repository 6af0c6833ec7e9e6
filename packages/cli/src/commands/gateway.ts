import { type LightningGatewayOptions, serveLightningGateway } from "@agl/gateway-lightning";
import { openStore } from "../open-store.js";
import type { Session } from "../session.js";

type Flags = LightningGatewayOptions & { store: string; verbose?: boolean };

export async function gateway({ store: location, verbose: _, token, ...options }: Flags, session: Session) {
  const { log } = session;
  const store = await openStore(location);
  try {
    const server = await serveLightningGateway(store, { ...options, token: token || undefined, log });
    log.info(`Serving Agent Lightning 1.0's protocol at ${server.url}. Ctrl-C stops it.`);
    await session.stopped();
    await server.close();
  } finally {
    await store.close();
  }
}
