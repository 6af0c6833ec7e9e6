// The table of runs, and the overview of one.
import { sortedBy } from "../src/dashboard/query.js";
import { Alert, type Column, Dot, Empty, Facts, Field, Progress, Status, Table, withCode } from "./controls.js";
import { Curves } from "./curves.js";
import { type Run, type RunProps, urlOf, useView } from "./data.js";
import { colourOf, counted, date, score } from "./format.js";
import { linkTo, type Route, refine } from "./route.js";

/** More curves than this are a tangle, so any others are drawn only when the reader asks. */
const DRAWN_AT_FIRST = 10;

export function Runs({ runs, route }: { runs: Run[]; route: Route }) {
  if (runs.length === 0) return <Empty>There are no runs yet. Each will appear here as it starts.</Empty>;
  const { search = "", sort = "-started" } = route;
  const words = search.toLowerCase().split(/\s+/);
  const found = runs.filter((run) => words.every((word) => searchedIn(run).includes(word)));
  const rows = sortedBy(found, sort, sortKeyOf);
  const usual = rows.filter(({ kind }) => kind === "training").slice(0, DRAWN_AT_FIRST);
  const names: string[] = route.runs === undefined ? usual.map(({ name }) => name) : route.runs.split("\n");
  const chosen = runs.filter(({ name }) => names.includes(name));
  const choose = (next: Run[]) => refine({ runs: next.map(({ name }) => name).join("\n") });
  const [first, second, third] = chosen;

  const columns: Column<Run>[] = [
    {
      title: "Run",
      sort: "name",
      cell: (run) => (
        <span class="name">
          <input
            type="checkbox"
            aria-label={`Draw ${run.label}`}
            checked={chosen.includes(run)}
            onChange={() => choose(chosen.includes(run) ? chosen.filter((other) => other !== run) : [...chosen, run])}
          />
          <Dot colour={colourOf(runs.indexOf(run))} />
          <a href={linkTo({ run: run.name })}>{run.label}</a>
        </span>
      ),
    },
    {
      title: "Status",
      sort: "status",
      cell: ({ status, problem }) => (
        <span title={problem ?? undefined}>
          <Status status={status} /> {problem && <span class="bad">⚠</span>}
        </span>
      ),
    },
    { title: "Steps", sort: "step", cell: (run) => <Progress run={run} /> },
    {
      title: "First",
      hint: "The validation reward before training",
      sort: "first",
      kind: "number",
      cell: ({ first }) => score(first),
    },
    {
      title: "Best",
      hint: "The validation reward of the best step",
      sort: "best",
      kind: "number",
      cell: ({ best }) => <b>{score(best?.reward)}</b>,
    },
    { title: "At step", kind: "number", cell: ({ best }) => best?.step },
    ...optionColumns(rows),
    { title: "Started", sort: "started", cell: ({ started }) => <span class="faint">{started && date(started)}</span> },
  ];

  return (
    <>
      <div class="bar">
        <Field name="search" route={route} label="Search runs" placeholder="Name, status or option=value" />
        <span class="faint">
          {counted(rows.length, "run")}, {chosen.length} drawn
        </span>
        <button type="button" onClick={() => choose(chosen.length > 0 ? [] : rows)}>
          {chosen.length > 0 ? "Draw none" : "Draw all"}
        </button>
        {first && second && !third && (
          <a href={linkTo({ run: second.name, view: "validation", base: first.name })}>Compare these two by task</a>
        )}
      </div>
      <section class="runs">
        <Table label="Runs" columns={columns} rows={rows} sort={sort} />
      </section>
      <Curves chosen={chosen} runs={runs} />
    </>
  );
}

const searchedIn = ({ name, status, about, options }: Run) =>
  [name, status, about, ...Object.entries(options).map((pair) => pair.join("="))].join(" ").toLowerCase();

function sortKeyOf(run: Run, column: string): string | number | null | undefined {
  const { name, status, step, first, best, started, options } = run;
  const own = { name, status, step, first, best: best?.reward, started };
  if (Object.hasOwn(own, column)) return own[column as keyof typeof own];
  const option = options[column];
  return Number.isNaN(Number(option)) ? option : Number(option);
}

/** A column for each option in which the runs on show differ. Those that most runs have come first. */
function optionColumns(runs: Run[]): Column<Run>[] {
  const known = runs.filter(({ started }) => started);
  const names = [...new Set(known.flatMap(({ options }) => Object.keys(options)))];
  const holders = (name: string) => known.filter(({ options }) => name in options).length;
  return names
    .filter((name) => new Set(known.map(({ options }) => options[name])).size > 1)
    .sort((a, b) => holders(b) - holders(a))
    .map((name) => ({
      title: name.replace(/^(algorithm|policy|params)\.(?!name$)|\.name$/, ""),
      hint: name,
      sort: name,
      cell: ({ options }) => options[name] && <code title={options[name]}>{options[name]}</code>,
    }));
}

export function Overview({ run, runs }: RunProps) {
  const { data, error } = useView("overview", { run: run.name }, run.version);
  return (
    <>
      <Alert text={run.problem ?? error} />
      {data && (
        <section class="card verdict" aria-label="Diagnosis">
          <p class="faint">
            {run.about} · started {run.started && date(run.started)}
          </p>
          <p class="lead">{withCode(data.verdict)}</p>
          {data.findings.map(({ code, message }) => (
            <p key={code} class="finding">
              <b>{code}</b> {withCode(message)}
            </p>
          ))}
        </section>
      )}
      {run.started && (
        <Curves chosen={[run]} runs={runs}>
          <a href={urlOf("metrics.csv", { run: run.name })} download="metrics.csv">
            Metrics as CSV
          </a>
        </Curves>
      )}
      {data && (
        <details class="card options">
          <summary>Options</summary>
          <Facts facts={data.options} />
        </details>
      )}
    </>
  );
}
