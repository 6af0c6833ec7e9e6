// Two validations, task by task: before and after training, or one of each of two runs.
import { Alert, type Column, Empty, Facts, Field, Figures, Pager, Select, Table } from "./controls.js";
import { type Run, type RunProps, useView, type View } from "./data.js";
import { counted, number, SPLITS, score, signed } from "./format.js";
import { linkToRollout, Reward } from "./rollouts.js";
import { refine } from "./route.js";

type Data = View<"validation">;
type Side = Data["after"];
type Pair = Data["rows"][number];

export function Validation({ run, runs, route }: RunProps) {
  const { view: _, ...query } = route;
  const base = runs.find(({ name }) => name === route.base) ?? run;
  const { data, error } = useView("validation", query, `${run.version} ${base.version}`);
  const others = runs.filter((other) => other === run || other.best).map(({ name, label }) => [name, label]);
  const isPaired = Boolean(data?.comparison);

  const columnOf = (title: string, key: "before" | "after", { name }: Run): Column<Pair> => ({
    title,
    kind: "text",
    sort: key,
    cell: ({ [key]: row }) =>
      row && (
        <a class="scored" href={linkToRollout(name, row.id)}>
          <Reward row={row} />
          <span class={`message clamped ${row.error ? "bad" : ""}`}>{row.error ?? row.reply}</span>
        </a>
      ),
  });
  const [before, after] = base === run ? ["Before", "After"] : [base.label, run.label];

  return (
    <>
      <div class="bar">
        <Select
          label="Run to compare with"
          value={base.name}
          options={others}
          onChange={(name) => refine({ base: name, baseAt: undefined })}
        />
        {data && <At label="Step to compare with" side={data.before} name="baseAt" />}
        <span class="faint">→ {run.label}</span>
        {data && <At label="Step" side={data.after} name="at" />}
      </div>
      <Alert text={error} />
      {data?.notes.map((note) => (
        <Alert key={note} text={note} />
      ))}
      {data?.comparison && <Summary comparison={data.comparison} titles={[before, after]} />}
      {data && base !== run && (
        <section class="card" aria-label="Options that differ">
          <Facts facts={data.options.map(([name, was, is]) => [name, `${was} → ${is}`])} />
          <p class="faint">
            The interval is over tasks. To allow for the luck of a seed too, give <code>agl compare</code> several.
          </p>
        </section>
      )}
      {data?.after.choices.length === 0 && <Empty>This run has not been validated.</Empty>}
      {data && data.counts.all > 0 && (
        <>
          <div class="bar">
            <Field name="search" route={route} label="Search tasks" placeholder="Search tasks and replies" />
            {isPaired && (
              <span class="choices">
                {Object.entries(data.counts).map(([change, count]) => (
                  <button
                    key={change}
                    type="button"
                    aria-pressed={change === (route.change ?? "all")}
                    onClick={() => refine({ change })}
                  >
                    {change} <span class="faint">{number(count)}</span>
                  </button>
                ))}
              </span>
            )}
          </div>
          <Table
            label="Tasks"
            rows={data.rows}
            sort={route.sort}
            columns={[
              { title: "Task", kind: "text", cell: ({ task }) => <span class="clamped">{task}</span> },
              isPaired && columnOf(before, "before", base),
              columnOf(isPaired ? after : "Reward and reply", "after", run),
              isPaired && {
                title: "Change",
                kind: "number",
                sort: "gain",
                cell: ({ gain }) => <span class={gain ? (gain > 0 ? "good" : "bad") : "faint"}>{signed(gain)}</span>,
              },
            ]}
          />
          <Pager {...data} />
        </>
      )}
    </>
  );
}

function At({ label, side: { at, choices }, name }: { label: string; side: Side; name: "at" | "baseAt" }) {
  if (choices.length === 0) return null;
  const options = choices.map(({ at, step, split, reward, isBest }) => [
    at,
    `step ${step}${split === "val" ? "" : `, ${SPLITS[split]}`}: ${score(reward)}${isBest ? " (best)" : ""}`,
  ]);
  return <Select label={label} value={at} options={options} onChange={(value) => refine({ [name]: value })} />;
}

function Summary({
  comparison,
  titles: [before, after],
}: {
  comparison: NonNullable<Data["comparison"]>;
  titles: [string, string];
}) {
  const { a, b, difference, interval, verdict, paired } = comparison;
  const tone = { higher: "good", lower: "bad", unclear: undefined }[verdict];
  return (
    <Figures
      label="Comparison"
      items={[
        [before, score(a)],
        [after, score(b)],
        [
          `Difference on ${counted(paired, "task")}`,
          <span key="difference" class={tone}>
            {signed(difference, score)}
          </span>,
        ],
        ["95% interval", interval ? interval.map((end) => signed(end, score)).join(" to ") : "–"],
        ["Verdict", verdict === "unclear" ? "no clear difference" : verdict],
      ]}
    />
  );
}
