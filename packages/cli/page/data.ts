import { useLayoutEffect, useState } from "preact/hooks";
import type { Query } from "../src/dashboard/query.js";
import type { views } from "../src/dashboard/views.js";
import { encode, type Route } from "./route.js";

type Name = keyof typeof views;
export type View<N extends Name> = Awaited<ReturnType<(typeof views)[N]>>;
export type Run = View<"runs">[number];

/** What each view of one run is given. */
export interface RunProps {
  run: Run;
  runs: Run[];
  route: Route;
}

const POLL_MS = 1500;
/** A version that never stays the same. */
export const LIVE = "live";

/** A store changes between the steps of a run, and a store on its own may change at any time. */
export const versionOfStore = ({ status, version }: Run) => (status === "running" || status === null ? LIVE : version);

export const urlOf = (name: string, query: Query) => `api/${name}?${encode(query)}`;

async function get(url: string, signal: AbortSignal): Promise<string> {
  const response = await fetch(url, { signal }).catch(() => {
    throw new Error("The dashboard's server does not answer. Start it again, and this page will carry on.");
  });
  if (response.ok) return response.text();
  throw new Error(await response.text());
}

/**
 * A view's data, fetched again when `version` changes, and at once while the server has rollouts left to read.
 * The last answer stays on show until the next has come, and an answer that is the same draws nothing.
 */
export function useView<N extends Name>(name: N, query: Query, version: string): { data?: View<N>; error?: string } {
  const url = urlOf(name, query);
  const [state, setState] = useState<{ text?: string; data?: View<N>; error?: string }>({});
  useLayoutEffect(() => {
    const stop = new AbortController();
    let timer: number | undefined;
    async function load() {
      try {
        const text = await get(url, stop.signal);
        const data = JSON.parse(text);
        setState((last) => (last.text === text ? last : { text, data }));
        if (data.unread > 0 || version === LIVE) timer = window.setTimeout(load, data.unread > 0 ? 0 : POLL_MS);
      } catch (error) {
        if (stop.signal.aborted) return;
        // Without the list of runs the page would be empty. Any other view would show what is no longer so.
        setState(({ data }) => ({ data: name === "runs" ? data : undefined, error: (error as Error).message }));
        timer = window.setTimeout(load, POLL_MS);
      }
    }
    load();
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [url, version]);
  return state;
}

/** A choice of the reader's that outlasts the page. */
export function useStored<T>(key: string, initial: T): [T, (value: T) => void] {
  const [value, setValue] = useState<T>(() => JSON.parse(localStorage.getItem(`agl.${key}`) ?? "null") ?? initial);
  function store(next: T) {
    localStorage.setItem(`agl.${key}`, JSON.stringify(next));
    setValue(next);
  }
  return [value, store];
}
