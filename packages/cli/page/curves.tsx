import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { Chart } from "./chart.js";
import { Alert, Select } from "./controls.js";
import { type Run, useStored, useView } from "./data.js";
import { colourOf } from "./format.js";

const USUAL = ["val/reward", "train/reward", "train/tiedGroups", "train/entropy", "train/gradNorm", "time/step"];
/** The metrics that hold the ends of another's 95% interval. */
const INTERVALS: Record<string, string[]> = {
  "val/reward": ["val/high", "val/low"],
  "val/gain": ["val/gainHigh", "val/gainLow"],
};
const MAX_BANDS = 3;

/** The reader's choice of charts, for the `chosen` among `runs`. */
export function Curves({ chosen, runs, children }: { chosen: Run[]; runs: Run[]; children?: ComponentChildren }) {
  const [metrics, setMetrics] = useStored("charts", USUAL);
  const [isSmooth, setSmooth] = useStored("smooth", false);
  const withInterval = (metric: string) => [metric, ...((chosen.length <= MAX_BANDS && INTERVALS[metric]) || [])];
  const query = { runs: chosen.map(({ name }) => name).join("\n"), metrics: metrics.flatMap(withInterval).join("\n") };
  const { data, error } = useView("curves", query, chosen.map(({ version }) => version).join());

  const charts = useMemo(() => {
    const curvesOf = (metric: string) =>
      (data?.runs ?? []).flatMap(({ name, steps, values, phases }) => {
        const index = runs.findIndex((run) => run.name === name);
        const columns = withInterval(metric).map((name) => values[name] ?? []);
        const logged = [...steps.keys()].filter((line) => typeof columns[0]?.[line] === "number");
        const [x = [], y = [], ...ends] = [steps, ...columns].map((column) =>
          logged.map((line) => column[line] ?? null),
        );
        const points = [x, isSmooth && !metric.startsWith("val/") ? smoothed(y as number[]) : y, ...ends];
        return logged.length > 0 ? { label: runs[index]?.label ?? name, colour: colourOf(index), points, phases } : [];
      });
    return metrics.map((metric) => ({ metric, curves: curvesOf(metric) })).filter(({ curves }) => curves.length > 0);
  }, [data, metrics, isSmooth, runs.map(({ label }) => label).join()]);

  const others = data?.logged.filter((name) => !metrics.includes(name)) ?? [];
  return (
    <>
      <Alert text={error} />
      <section class="charts" aria-label="Curves">
        {charts.map(({ metric, curves }) => (
          <Chart
            key={metric}
            metric={metric}
            curves={curves}
            onRemove={() => setMetrics(metrics.filter((name) => name !== metric))}
          />
        ))}
      </section>
      {data && data.logged.length > 0 && (
        <div class="bar">
          <Select
            label="Add a chart"
            value=""
            options={[["", "Add a chart…"], ...others.map((name) => [name])]}
            onChange={(name) => setMetrics([...metrics, name])}
          />
          <label class="name">
            <input type="checkbox" checked={isSmooth} onChange={() => setSmooth(!isSmooth)} />
            Smooth the training curves
          </label>
          {metrics.join() !== USUAL.join() && (
            <button type="button" onClick={() => setMetrics(USUAL)}>
              Reset the charts
            </button>
          )}
          {children}
        </div>
      )}
    </>
  );
}

/** Each value becomes the mean of itself and those just before it: a twentieth of the curve, and at least three. */
function smoothed(values: number[]): number[] {
  const width = Math.max(3, Math.round(values.length / 20));
  return values.map((_, index) => {
    const recent = values.slice(Math.max(0, index + 1 - width), index + 1);
    return recent.reduce((total, value) => total + value) / recent.length;
  });
}
