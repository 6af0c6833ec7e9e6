import { Alert, Empty, Unread } from "./controls.js";
import { type RunProps, useView, type View, versionOfStore } from "./data.js";
import { counted, number } from "./format.js";
import { linkToRollout } from "./rollouts.js";
import { linkTo } from "./route.js";

/** The commonest first. Messages that differ only in their numbers are one error. */
export function Errors({ run }: RunProps) {
  const { data, error } = useView("errors", { run: run.name }, versionOfStore(run));
  return (
    <>
      <Alert text={run.problem ?? error} />
      {data && (
        <div class="bar">
          {data.total > 0 && (
            <a href={linkTo({ run: run.name, view: "rollouts", outcome: "error" })}>
              {number(data.total)} of {counted(data.read, "rollout")} had an error
            </a>
          )}
          {data.kinds > data.errors.length && (
            <span class="faint">
              These are the {data.errors.length} commonest of {number(data.kinds)} kinds.
            </span>
          )}
          <Unread count={data.unread} />
        </div>
      )}
      {data?.total === 0 && <Empty>No errors in {counted(data.read, "rollout")}.</Empty>}
      {data?.errors.map(({ kind, count, steps, failure, examples }, index) => (
        <details key={kind} class="card error" open={index === 0}>
          <summary>
            <b>{number(count)} ×</b>
            <span class="message">{failure.message}</span>
            {steps && (
              <span class="faint">{steps[0] === steps[1] ? `step ${steps[0]}` : `steps ${steps.join(" to ")}`}</span>
            )}
          </summary>
          <Failure failure={failure} />
          <h2>Latest rollouts</h2>
          {examples.map(({ id, task }) => (
            <a key={id} class="clipped" href={linkToRollout(run.name, id)}>
              {task}
            </a>
          ))}
        </details>
      ))}
    </>
  );
}

export const Failure = ({ failure: { stack, cause } }: Pick<View<"errors">["errors"][number], "failure">) =>
  Object.entries({ Stack: stack, Cause: cause }).map(
    ([title, text]) =>
      text && (
        <section key={title} aria-label={title}>
          <h2>{title}</h2>
          <pre>{text}</pre>
        </section>
      ),
  );
