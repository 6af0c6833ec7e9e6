import { Chart, Keyed } from "./chart.js";
import { type Summary, urlOf, useData, useView, type View } from "./data.js";
import { goTo, linkTo, type Route } from "./route.js";

const USUAL = ["val/reward", "train/reward", "train/tiedGroups", "train/entropy", "train/gradNorm", "time/step"];

export function Curves({ sources, route }: { sources: Summary[]; route: Route }) {
  const urls = sources.map((_, run) => urlOf(run, "metrics"));
  const { data: runs, error } = useData<View<"metrics">>(urls, sources.map(({ version }) => version).join());
  const logged = new Set(runs?.flatMap((lines) => lines.flatMap(Object.keys)));
  const added = route.metric?.split(" ") ?? [];
  const shown = [...new Set([...added, ...USUAL])].filter((name) => logged.has(name));
  const others = [...logged].filter((name) => name !== "step" && !shown.includes(name)).sort();

  return (
    <>
      <section class="runs" aria-label="Runs">
        {sources.map((source, run) => (
          <RunCard key={source.name} run={run} source={source} step={runs?.[run]?.at(-1)?.step} />
        ))}
      </section>
      {error && <p role="alert">{error}</p>}
      <section class="charts" aria-label="Curves">
        {runs && shown.map((metric) => <Chart key={metric} metric={metric} runs={runs} />)}
      </section>
      <select
        aria-label="Add a chart"
        value=""
        onChange={(event) => goTo({ ...route, metric: [...added, event.currentTarget.value].join(" ") })}
      >
        <option value="">Add a chart…</option>
        {others.map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
    </>
  );
}

/** Messages are written for a terminal, with names in backticks. */
const withCode = (text: string) =>
  text.split("`").map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part));

function RunCard({ run, source, step }: { run: number; source: Summary; step?: number }) {
  const { data: diagnosis, error } = useView(run, "diagnosis", {}, source.version);
  return (
    <article class="card">
      <h2>
        <Keyed run={run} text={source.name} />
      </h2>
      <p class="faint">
        {source.about}
        {step !== undefined && ` · step ${step}`}
      </p>
      <p>{withCode(error ?? diagnosis?.verdict ?? "")}</p>
      {diagnosis?.findings.map(({ code, message }) => (
        <p key={code} class="finding">
          <b>{code}</b> {withCode(message)}
        </p>
      ))}
      <p class="links">
        <a href={linkTo({ view: "rollouts", run: String(run) })}>Rollouts</a>
        <a href={urlOf(run, "metrics.csv")} download="metrics.csv">
          Metrics as CSV
        </a>
      </p>
    </article>
  );
}
