import { useLayoutEffect, useRef, useState } from "preact/hooks";
import UPlot from "uplot";
import { Dot } from "./controls.js";
import { number } from "./format.js";

export interface Curve {
  label: string;
  colour: string;
  /** The steps, their values, and perhaps the upper and lower ends of each value's interval. */
  points: (number | null)[][];
  /** Where each algorithm of a run that has several took over. */
  phases: { name: string; step: number }[];
}

const HEIGHT = 180;
const FONT = "11px system-ui, sans-serif";
/** A grey that reads on both themes, since a canvas cannot follow CSS. */
const GREY = "#858c97";
const AXIS = { font: FONT, stroke: GREY, gap: 4, grid: { stroke: `${GREY}26`, width: 1 }, ticks: { show: false } };
const WHOLE_STEPS = [1, 10, 100, 1e3, 1e4, 1e5].flatMap((unit) => [unit, 2 * unit, 5 * unit]);

/** One metric of some runs. Dragging zooms in, and a double click zooms out. */
export function Chart({ metric, curves, onRemove }: { metric: string; curves: Curve[]; onRemove(): void }) {
  const box = useRef<HTMLDivElement>(null);
  const [pointed, setPointed] = useState<{ step: number; isLeft: boolean }>();

  useLayoutEffect(() => {
    const element = box.current as HTMLDivElement;
    function onCursor({ cursor: { idx, left = 0 }, data, over }: UPlot) {
      const step = data[0][idx ?? -1];
      setPointed(step === undefined ? undefined : { step, isLeft: left < over.clientWidth / 2 });
    }
    const data = UPlot.join(curves.map(({ points }) => points as UPlot.AlignedData));
    const plot = new UPlot(optionsFor(curves, element.clientWidth, onCursor), data, element);
    const observer = new ResizeObserver(() => {
      if (element.clientWidth !== plot.width) plot.setSize({ width: element.clientWidth, height: HEIGHT });
    });
    observer.observe(element);
    return () => {
      observer.disconnect();
      plot.destroy();
    };
  }, [curves]);

  // A run that logged nothing at this step has no value there.
  const readings = curves.flatMap(({ label, colour, points: [steps = [], values = []] }) => {
    const value = values[pointed ? steps.indexOf(pointed.step) : values.length - 1];
    return typeof value === "number" ? { label, colour, value } : [];
  });
  return (
    <figure class="card">
      <figcaption>
        <b>{metric}</b>
        {pointed && <span class="faint">step {number(pointed.step)}</span>}
        {curves.length === 1 && <span>{number(readings[0]?.value)}</span>}
        <button type="button" class="icon" aria-label={`Remove ${metric}`} title="Remove" onClick={onRemove}>
          ×
        </button>
      </figcaption>
      <div ref={box} role="img" aria-label={`${metric} by step`} />
      {pointed && curves.length > 1 && (
        <ul class={`readings ${pointed.isLeft ? "right" : "left"}`}>
          {readings
            .toSorted((a, b) => b.value - a.value)
            .map(({ label, colour, value }) => (
              <li key={label}>
                <Dot colour={colour} />
                <span class="clipped">{label}</span> <b>{number(value)}</b>
              </li>
            ))}
        </ul>
      )}
    </figure>
  );
}

function optionsFor(curves: Curve[], width: number, onCursor: (plot: UPlot) => void): UPlot.Options {
  const series: UPlot.Series[] = [{}];
  const bands: UPlot.Band[] = [];
  for (const { colour, points } of curves) {
    const isSparse = (points[0]?.length ?? 0) <= 12;
    series.push({ spanGaps: true, stroke: colour, width: 1.5, points: { show: isSparse, size: 5, fill: colour } });
    if (points.length === 2) continue;
    bands.push({ series: [series.length, series.length + 1], fill: `color-mix(in srgb, ${colour} 12%, transparent)` });
    series.push(...points.slice(2).map(() => ({ spanGaps: true, width: 0, points: { show: false } })));
  }
  return {
    width,
    height: HEIGHT,
    padding: [8, 18, 0, 0],
    series,
    bands,
    scales: {
      x: { time: false, range: (_, low, high) => (low === high ? [Math.max(0, low - 1), high + 1] : [low, high]) },
    },
    axes: [
      { ...AXIS, size: 22, incrs: WHOLE_STEPS },
      { ...AXIS, space: 28, size: widthOfLabels, values: (_, ticks) => ticks.map((tick) => number(tick, 8)) },
    ],
    legend: { show: false },
    cursor: { y: false, points: { show: false }, sync: { key: "steps" } },
    hooks: { setCursor: [onCursor], draw: [(plot) => drawPhases(plot, curves)] },
  };
}

const ruler = document.createElement("canvas").getContext("2d") as CanvasRenderingContext2D;
ruler.font = FONT;

const widthOfLabels = (_: UPlot, labels: string[] | null) =>
  Math.ceil(Math.max(20, ...(labels ?? []).map((label) => ruler.measureText(label).width))) + 2 * AXIS.gap;

/** A dashed rule where each phase began, with its name. Runs of one recipe share theirs. */
function drawPhases(plot: UPlot, curves: Curve[]): void {
  const { ctx, bbox } = plot;
  const scale = UPlot.pxRatio;
  const phases = new Map(curves.flatMap(({ phases }) => phases.map(({ step, name }) => [step, name] as const)));
  ctx.save();
  Object.assign(ctx, { strokeStyle: GREY, fillStyle: GREY, lineWidth: scale, textAlign: "left", textBaseline: "top" });
  ctx.setLineDash([3 * scale, 3 * scale]);
  for (const [step, name] of phases) {
    const x = plot.valToPos(step, "x", true);
    if (x < bbox.left || x >= bbox.left + bbox.width) continue;
    ctx.stroke(new Path2D(`M${x} ${bbox.top}v${bbox.height}`));
    ctx.fillText(name, x + 4 * scale, bbox.top);
  }
  ctx.restore();
}
