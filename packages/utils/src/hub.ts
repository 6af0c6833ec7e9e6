// The environment variables of the Hugging Face hub's own client, for all that downloads a model.
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { AglError } from "@agl/types";

export function hubSettings() {
  const home = pathIn("HF_HOME") ?? join(pathIn("XDG_CACHE_HOME") ?? join(homedir(), ".cache"), "huggingface");
  return {
    home,
    cache: pathIn("HF_HUB_CACHE") ?? pathIn("HUGGINGFACE_HUB_CACHE") ?? join(home, "hub"),
    tokenFile: pathIn("HF_TOKEN_PATH") ?? join(home, "token"),
    offline: /^(1|on|yes|true)$/i.test(process.env.HF_HUB_OFFLINE ?? ""),
  };
}

/** With `~` and `$NAME` expanded, since no shell has seen a value that came from `.env`. */
function pathIn(variable: string): string | undefined {
  const expanded = process.env[variable]
    ?.replace(/^~(?=$|[/\\])/, () => homedir())
    .replace(/\$(\w+)|\$\{(\w+)\}/g, (text, bare, braced) => process.env[bare ?? braced] ?? text);
  return expanded ? resolve(expanded) : undefined;
}

/** A `fetch` that heeds HTTPS_PROXY, HTTP_PROXY and NO_PROXY, which Node's ignores. It loads nothing until it is used. */
export function proxiedFetch(): typeof fetch {
  let agent: Promise<object> | undefined;
  return async (input, init) => {
    agent ??= proxyAgent();
    return fetch(input, { ...init, dispatcher: await agent } as RequestInit);
  };
}

async function proxyAgent(): Promise<object> {
  const { EnvHttpProxyAgent } = await import("undici");
  try {
    // Only https is tunnelled, since most proxies refuse a tunnel to any other port.
    return new EnvHttpProxyAgent({ proxyTunnel: false });
  } catch {
    // The cause is left out, as it may quote the proxy's password.
    const remedy = "Write it as http://HOST:PORT, or unset it.";
    throw new AglError("AGL_INVALID_OPTION", `HTTPS_PROXY or HTTP_PROXY is not the URL of a proxy. ${remedy}`);
  }
}
