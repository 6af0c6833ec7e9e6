import { type FunctionComponent, render } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { Alert, Empty, Progress, Select, Status } from "./controls.js";
import { LIVE, type Run, type RunProps, useStored, useView } from "./data.js";
import { Errors } from "./errors.js";
import { Queue } from "./queue.js";
import { Rollout } from "./rollout.js";
import { Rollouts } from "./rollouts.js";
import { linkTo, type Route, useRoute } from "./route.js";
import { Overview, Runs } from "./runs.js";
import { Validation } from "./validation.js";
import "uplot/dist/uPlot.min.css";
import "./style.css";

const VIEWS = new Map<string, FunctionComponent<RunProps>>(
  Object.entries({
    overview: Overview,
    validation: Validation,
    rollouts: Rollouts,
    rollout: Rollout,
    errors: Errors,
    queue: Queue,
  }),
);
const tabsOf = ({ kind }: Run) =>
  kind === "store" ? ["queue", "rollouts", "errors"] : ["overview", "validation", "rollouts", "errors", "queue"];

function App() {
  const route = useRoute();
  const { data: runs, error } = useView("runs", {}, LIVE);
  const run = runs?.find(({ name, kind }) => name === route.run || kind === "store");
  const view = route.view ?? (run && tabsOf(run)[0]);
  useLayoutEffect(() => {
    document.title = run ? `${run.label} · AGL` : "AGL";
    scrollTo(0, 0);
  }, [run?.label, view]);

  return (
    <>
      <header>
        <a class="brand" href={linkTo({})}>
          AGL
        </a>
        {runs && run && <RunBar run={run} runs={runs} view={view === "rollout" ? "rollouts" : view} />}
        {!run && <span class="faint">Runs</span>}
        <Theme />
      </header>
      <main>
        <Alert text={error} />
        {runs && <Page run={run} runs={runs} route={{ ...route, view }} />}
      </main>
    </>
  );
}

function Page({ run, runs, route }: { run?: Run; runs: Run[]; route: Route }) {
  const View = VIEWS.get(route.view ?? "");
  if (!route.run && !route.view) return <Runs runs={runs} route={route} />;
  // With the id in its key, nothing of a deleted run stays on show under the one that took its folder.
  if (run && View) return <View key={`${run.name} ${run.id}`} run={run} runs={runs} route={route} />;
  return (
    <Empty>
      {route.run && !run ? `There is no run named ${route.run}.` : "The dashboard has no such page."}{" "}
      <a href={linkTo({})}>Show all runs</a>
    </Empty>
  );
}

function RunBar({ run, runs, view }: { run: Run; runs: Run[]; view?: string }) {
  return (
    <>
      {run.kind !== "store" && (
        <div class="bar run">
          <span class="faint crumb">
            <a href={linkTo({})}>Runs</a> /
          </span>
          <Select
            label="Run"
            value={run.name}
            options={runs.map(({ name, label }) => [name, label])}
            onChange={(name) => location.assign(linkTo({ run: name, view }))}
          />
          <Status status={run.status} />
          <Progress run={run} />
        </div>
      )}
      <nav class="tabs" aria-label="Views">
        {tabsOf(run).map((tab) => (
          <a key={tab} href={linkTo({ run: run.name, view: tab })} aria-current={tab === view ? "page" : undefined}>
            {tab.replace(/^./, (letter) => letter.toUpperCase())}
          </a>
        ))}
      </nav>
    </>
  );
}

/** The system's theme, until the reader chooses one. */
function Theme() {
  const [chosen, choose] = useStored("theme", "");
  useLayoutEffect(() => {
    document.documentElement.style.colorScheme = chosen;
  }, [chosen]);
  const isDark = chosen ? chosen === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  const label = `${isDark ? "Light" : "Dark"} theme`;
  return (
    <button
      type="button"
      class="icon theme"
      aria-label={label}
      title={label}
      onClick={() => choose(isDark ? "light" : "dark")}
    >
      ◐
    </button>
  );
}

render(<App />, document.body);
