import { type Summary, urlOf, useView } from "./data.js";
import { number } from "./format.js";
import { Group } from "./group.js";
import { goTo, linkTo, type Route } from "./route.js";

interface Props {
  run: number;
  source: Summary;
  route: Route;
}

export function Rollouts({ run, source, route }: Props) {
  const { data: lines } = useView(run, "metrics", {}, source.version);
  if (!source.isRun) return route.rollout ? <Group run={run} rollout={route.rollout} /> : null;
  return lines ? <Step run={run} source={source} route={route} last={lines.at(-1)?.step ?? 0} /> : null;
}

/** Until the reader picks a step, this follows the latest. */
function Step({ run, source, route, last }: Props & { last: number }) {
  const { step = String(last), split = step === "0" ? "val" : "train", page = "0" } = route;
  const { data, error } = useView(run, "groups", { step, split, page }, source.version);
  const groups = data?.groups ?? [];
  const chosen = route.rollout ?? (groups.find(({ rewards }) => new Set(rewards).size > 1) ?? groups[0])?.rollout;
  const here = { view: "rollouts", run: route.run, step, split: route.split };
  const pages = Array.from({ length: data?.pages ?? 0 }, (_, index) => index);

  return (
    <>
      <div class="controls">
        <label>
          Step{" "}
          <input
            type="number"
            min={0}
            max={last}
            value={step}
            onChange={(event) => goTo({ ...here, step: event.currentTarget.value })}
          />{" "}
          of {last}
        </label>
        <select
          aria-label="Split"
          value={split}
          onChange={(event) => goTo({ ...here, split: event.currentTarget.value })}
        >
          <option value="train">Training</option>
          <option value="val">Validation</option>
          <option value="test">Test</option>
        </select>
        {pages.length > 1 && (
          <select
            aria-label="Page"
            value={page}
            onChange={(event) => goTo({ ...here, page: event.currentTarget.value })}
          >
            {pages.map((index) => (
              <option key={index} value={index}>
                Page {index + 1}
              </option>
            ))}
          </select>
        )}
        <a href={urlOf(run, "rollouts.csv", { step, split })} download={`step-${step}-${split}.csv`}>
          This step as CSV
        </a>
      </div>
      {error && <p role="alert">{error}</p>}
      {data && groups.length === 0 && (
        <p class="faint">
          The store has no such rollouts for this step. It keeps only the latest, and not every step is validated.
        </p>
      )}
      <div class="split">
        <nav class="groups" aria-label="Groups">
          {groups.map(({ rollout, task, rewards }) => (
            <a
              key={rollout}
              href={linkTo({ ...here, page, rollout })}
              aria-current={rollout === chosen ? "true" : undefined}
            >
              <span class="clipped">{task}</span>
              <span class="faint">{rewards.map(number).join(" · ")}</span>
            </a>
          ))}
        </nav>
        {chosen && <Group run={run} rollout={chosen} />}
      </div>
    </>
  );
}
