import { Alert, type Column, Empty, Field, Filter, Pager, Status, Table, Unread } from "./controls.js";
import { type Run, type RunProps, urlOf, useView, type View, versionOfStore } from "./data.js";
import { counted, duration, number, SPLITS, signed } from "./format.js";
import { linkTo } from "./route.js";

export type Row = View<"rollouts">["rows"][number];

const OUTCOMES = {
  "": "Any outcome",
  trained: "Trained",
  dropped: "Not trained",
  cut: "Cut off",
  error: "With an error",
  unscored: "No reward",
};

export const linkToRollout = (run: string, rollout: string) => linkTo({ run, view: "rollout", rollout });

export const Reward = ({ row: { reward, status } }: { row: Pick<Row, "reward" | "status"> }) =>
  reward === null && status !== "succeeded" ? <Status status={status} /> : <b>{number(reward)}</b>;

/** What the algorithm made of a rollout: its advantage, or why it was left out. */
export function Advantage({ row: { advantage, dropped } }: { row: Pick<Row, "advantage" | "dropped"> }) {
  if (advantage === null) return <span class="faint">{dropped && describeDrop(dropped)}</span>;
  return <span class={advantage > 0 ? "good" : advantage < 0 ? "bad" : undefined}>{signed(advantage)}</span>;
}

/** A cause is named as in the metric `calls/dropped/…`. */
export const describeDrop = (cause: string) => cause.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);

const columnsFor = ({ name, kind }: Run): (Column<Row> | false)[] => [
  kind === "training" && { title: "Step", sort: "step", kind: "number", cell: ({ step }) => step },
  { title: "Split", cell: ({ split }) => <span class="faint">{split}</span> },
  {
    title: "Task",
    kind: "text",
    cell: ({ id, task }) => (
      <a class="clipped whole-row" href={linkToRollout(name, id)}>
        {task}
      </a>
    ),
  },
  {
    title: "Last reply",
    kind: "text",
    cell: ({ reply, error }) =>
      error ? <span class="clipped bad">{error}</span> : <code class="clipped">{reply}</code>,
  },
  { title: "Reward", sort: "reward", kind: "number", cell: (row) => <Reward row={row} /> },
  kind === "training" && {
    title: "Advantage",
    sort: "advantage",
    kind: "number",
    cell: (row) => <Advantage row={row} />,
  },
  { title: "Calls", sort: "calls", kind: "number", cell: ({ calls }) => number(calls) },
  { title: "Tokens", hint: "In the replies", sort: "tokens", kind: "number", cell: ({ tokens }) => number(tokens) },
  { title: "Time", sort: "seconds", kind: "number", cell: ({ seconds }) => duration(seconds) },
];

export function Rollouts({ run, route }: RunProps) {
  const { view: _, ...filters } = route;
  const query = { ...filters, run: run.name };
  const { data, error } = useView("rollouts", query, versionOfStore(run));
  return (
    <>
      <div class="bar">
        <Field name="search" route={route} label="Search rollouts" placeholder="Search tasks and replies" />
        {run.kind === "training" && <Field name="step" route={route} label="Step" placeholder="Step" />}
        <Filter name="split" route={route} label="Split" options={{ "": "Any split", ...SPLITS }} />
        <Filter name="outcome" route={route} label="Outcome" options={OUTCOMES} />
        {data && <span class="faint">{counted(data.total, "rollout")}</span>}
        <Unread count={data?.unread ?? 0} />
        <a class="end" href={urlOf("rollouts.csv", query)} download="rollouts.csv">
          These as CSV
        </a>
      </div>
      <Alert text={error} />
      {data && data.total > 0 && (
        <Table label="Rollouts" columns={columnsFor(run)} rows={data.rows} sort={route.sort} />
      )}
      {data?.total === 0 && data.unread === 0 && (
        <Empty>No rollout matches. A run keeps only its latest rollouts, with its first and best validations.</Empty>
      )}
      {data && <Pager {...data} />}
    </>
  );
}
