import { useEffect, useState } from "preact/hooks";

/** All that is on show lives in the address, so that it can be bookmarked and the back button works. */
export type Route = Partial<Record<"view" | "run" | "step" | "split" | "page" | "rollout" | "metric", string>>;

const read = (): Route => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export const linkTo = (route: Route) =>
  `#${new URLSearchParams(Object.entries(route).filter(([, value]) => value !== undefined))}`;

export const goTo = (route: Route) => location.assign(linkTo(route));

export function useRoute(): Route {
  const [route, setRoute] = useState(read);
  useEffect(() => {
    const update = () => setRoute(read());
    addEventListener("hashchange", update);
    return () => removeEventListener("hashchange", update);
  }, []);
  return route;
}
