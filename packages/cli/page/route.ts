import { useEffect, useState } from "preact/hooks";
import type { Query } from "../src/dashboard/query.js";

/** All that is on show lives in the address, so that it can be bookmarked and the back button works. */
export type Route = Query & { view?: string };

const read = (): Route => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export const encode = (route: Route) =>
  String(new URLSearchParams(Object.entries(route).filter(([, value]) => value !== undefined))).replaceAll("%2F", "/");

export const linkTo = (route: Route) => `#${encode(route)}`;

/** Changes a filter of the view on show, which starts again from its first page and adds nothing to the history. */
export const refine = (changes: Route) => location.replace(linkTo({ ...read(), page: undefined, ...changes }));

export function useRoute(): Route {
  const [route, setRoute] = useState(read);
  useEffect(() => {
    const update = () => setRoute(read());
    addEventListener("hashchange", update);
    update();
    return () => removeEventListener("hashchange", update);
  }, []);
  return route;
}
