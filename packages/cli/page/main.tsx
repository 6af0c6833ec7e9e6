import { render } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { Curves } from "./curves.js";
import { type Summary, useData } from "./data.js";
import { Queue } from "./queue.js";
import { Rollouts } from "./rollouts.js";
import { goTo, linkTo, useRoute } from "./route.js";
import "uplot/dist/uPlot.min.css";
import "./style.css";

const TITLES = { curves: "Curves", rollouts: "Rollouts", queue: "Queue" };

function App() {
  const route = useRoute();
  const { data: [sources] = [], error } = useData<Summary[]>(["api"], "live");
  const [isDark, setDark] = useTheme();
  const run = Number(route.run ?? 0);
  const source = sources?.[run];
  const { view = source?.isRun === false ? "queue" : "curves" } = route;
  const tabs = Object.entries(TITLES).filter(([name]) => source?.isRun || name === "queue");

  return (
    <>
      <header>
        <h1>AGL</h1>
        <nav aria-label="Views">
          {tabs.map(([name, title]) => (
            <a
              key={name}
              href={linkTo({ view: name, run: route.run })}
              aria-current={name === view ? "page" : undefined}
            >
              {title}
            </a>
          ))}
        </nav>
        {view !== "curves" && sources && sources.length > 1 && (
          <select aria-label="Run" value={run} onChange={(event) => goTo({ view, run: event.currentTarget.value })}>
            {sources.map(({ name }, index) => (
              <option key={name} value={index}>
                {name}
              </option>
            ))}
          </select>
        )}
        <button type="button" onClick={() => setDark(!isDark)}>
          {isDark ? "Light" : "Dark"} theme
        </button>
      </header>
      {error && <p role="alert">{error}</p>}
      <main>
        {sources && view === "curves" && <Curves sources={sources} route={route} />}
        {source && view === "rollouts" && <Rollouts run={run} source={source} route={route} />}
        {source && view === "queue" && <Queue run={run} />}
      </main>
    </>
  );
}

/** The system's theme, until the reader chooses one. */
function useTheme(): [boolean, (isDark: boolean) => void] {
  const [chosen, setChosen] = useState(localStorage.getItem("theme"));
  useLayoutEffect(() => {
    document.documentElement.style.colorScheme = chosen ?? "";
    if (chosen) localStorage.setItem("theme", chosen);
  }, [chosen]);
  const isDark = chosen ? chosen === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  return [isDark, (dark) => setChosen(dark ? "dark" : "light")];
}

render(<App />, document.body);
