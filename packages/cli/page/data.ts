import { useEffect, useState } from "preact/hooks";
import type { Query, summaries, views } from "../src/dashboard/views.js";

export type Summary = Awaited<ReturnType<typeof summaries>>[number];
export type View<Name extends keyof typeof views> = Awaited<ReturnType<(typeof views)[Name]>>;

const POLL_MS = 1500;

export const urlOf = (source: number, name: string, query: Query = {}) =>
  `api/${source}/${name}?${new URLSearchParams(query)}`;

async function get(url: string, signal: AbortSignal): Promise<unknown> {
  const response = await fetch(url, { signal }).catch(() => {
    throw new Error("The dashboard's server does not answer. Start it again, and this page will carry on.");
  });
  if (response.ok) return response.json();
  throw new Error(await response.text());
}

/**
 * The JSON at each URL, fetched again when `version` changes, or constantly if it is "live".
 * The last answer stays on show while the next is on its way.
 */
export function useData<T>(urls: string[], version: string): { data?: T[]; error?: string } {
  const key = urls.join(" ");
  const [state, setState] = useState<{ key?: string; data?: T[]; error?: string }>({});
  useEffect(() => {
    const stop = new AbortController();
    let timer: number;
    async function load() {
      const update = await Promise.all(urls.map((url) => get(url, stop.signal))).then(
        (data) => ({ data: data as T[], error: undefined }),
        (error: Error) => ({ error: error.message }),
      );
      if (stop.signal.aborted) return;
      setState((last) => ({ ...(last.key === key && last), key, ...update }));
      if (version === "live" || update.error) timer = window.setTimeout(load, POLL_MS);
    }
    load();
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [key, version]);
  return state.key === key ? state : {};
}

export function useView<Name extends keyof typeof views>(source: number, name: Name, query: Query, version: string) {
  const { data, error } = useData<View<Name>>([urlOf(source, name, query)], version);
  return { data: data?.[0], error };
}
