import { useLayoutEffect, useRef, useState } from "preact/hooks";
import UPlot from "uplot";
import type { View } from "./data.js";
import { colourOf, number } from "./format.js";

const HEIGHT = 190;
/** A grey that reads on both themes, since a canvas cannot follow CSS. */
const AXIS = { stroke: "#888", grid: { stroke: "#8882", width: 1 }, ticks: { show: false } };
const BANDS: Record<string, [string, string]> = {
  "val/reward": ["val/high", "val/low"],
  "val/gain": ["val/gainHigh", "val/gainLow"],
};

/** One metric of every run. The numbers above it are those under the pointer, or else the latest. */
export function Chart({ metric, runs }: { metric: string; runs: View<"metrics">[] }) {
  const box = useRef<HTMLDivElement>(null);
  const [pointed, setPointed] = useState<number>();

  useLayoutEffect(() => {
    const element = box.current as HTMLDivElement;
    const names = [metric, ...(BANDS[metric] ?? [])];
    const columns = runs.map((lines) => {
      const logged = lines.filter((line) => metric in line);
      return ["step", ...names].map((name) => logged.map((line) => line[name])) as UPlot.AlignedData;
    });
    const series = runs.flatMap((_, run) =>
      names.map((name): UPlot.Series => {
        const line = { stroke: colourOf(run), width: 1.75, points: { size: 4, space: 14, fill: colourOf(run) } };
        return { spanGaps: true, ...(name === metric ? line : { width: 0, points: { show: false } }) };
      }),
    );
    const bands = BANDS[metric]
      ? runs.map((_, run): UPlot.Band => ({ series: [3 * run + 2, 3 * run + 3], fill: `${colourOf(run)}22` }))
      : [];
    const options: UPlot.Options = {
      width: element.clientWidth,
      height: HEIGHT,
      series: [{}, ...series],
      bands,
      scales: { x: { time: false } },
      axes: [
        { ...AXIS, size: 28, incrs: [1, 10, 100, 1e3, 1e4, 1e5].flatMap((unit) => [unit, 2 * unit, 5 * unit]) },
        { ...AXIS, values: (_, ticks) => ticks.map(number) },
      ],
      legend: { show: false },
      cursor: { y: false, points: { show: false }, sync: { key: "steps" } },
      hooks: { setCursor: [({ cursor, data }) => setPointed(data[0][cursor.idx ?? -1])] },
    };
    const plot = new UPlot(options, UPlot.join(columns), element);
    const observer = new ResizeObserver(() => {
      if (element.clientWidth !== plot.width) plot.setSize({ width: element.clientWidth, height: HEIGHT });
    });
    observer.observe(element);
    return () => {
      observer.disconnect();
      plot.destroy();
    };
  }, [metric, runs]);

  const shown = runs.map((lines) => lines.findLast((line) => metric in line && line.step <= (pointed ?? Infinity)));
  return (
    <figure class="card">
      <figcaption>
        <b>{metric}</b>
        {pointed !== undefined && <span class="faint">step {pointed}</span>}
        {shown.map((line, run) => line && <Keyed key={run} run={run} text={number(line[metric])} />)}
      </figcaption>
      <div ref={box} role="img" aria-label={`${metric} by step`} />
    </figure>
  );
}

/** Text after the dot of its run's colour. */
export const Keyed = ({ run, text }: { run: number; text: string }) => (
  <span>
    <i class="dot" style={{ background: colourOf(run) }} />
    {text}
  </span>
);
