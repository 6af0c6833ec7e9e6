import { serveModel } from "@agl/gateway";
import { openModel } from "../open-model.js";
import type { OverrideFlags } from "../overrides.js";
import { temperatureOf } from "../scored-sampling.js";
import type { Session } from "../session.js";

interface Flags extends OverrideFlags {
  run: string;
  host: string;
  port: number;
  token?: string;
}

export async function serve(config: string | undefined, flags: Flags, session: Session): Promise<void> {
  const { run, host, port, token } = flags;
  const { log } = session;
  const policy = await openModel(run, { ...flags, config }, session);
  try {
    const temperature = await temperatureOf(run);
    const server = await serveModel(policy, { host, port, token, temperature, log });
    log.info(`Serving ${run} at ${server.url}/v1, under any model name. Ctrl-C stops it.`);
    log.info(`A request that sets no temperature gets ${temperature}.`);
    await session.stopped();
    await server.close();
  } finally {
    await policy.close();
  }
}
