import { LineChart } from "echarts/charts";
import { GridComponent, LegendComponent } from "echarts/components";
import { init, use } from "echarts/core";
import { SVGRenderer } from "echarts/renderers";
import type { Curve } from "./curves.js";

use([LineChart, GridComponent, LegendComponent, SVGRenderer]);

/** Okabe and Ito's colours, which stay apart for colour-blind readers. */
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];
const LEGEND_LINE = 14;
const LEGEND_GAP = 10;

/** Breaks a label into lines that fit the picture's width, at spaces where it can. */
const linesOf = (label: string) => label.match(/\S.{0,89}(?=\s|$)|\S{90}/g) ?? [label];

/** Each variant's curve within the band of its interval, as SVG. */
export function drawCurves(variants: Curve[], metric: string): string {
  const series = variants.flatMap(({ label, curve }, index) => {
    const color = COLOURS[index % COLOURS.length];
    const bounded = curve.flatMap(({ step, interval }) =>
      interval ? { step, low: interval[0], high: interval[1] } : [],
    );
    // The band is the height of the interval, stacked on an unseen line along its lower end.
    const band = { type: "line", stack: label, stackStrategy: "all", symbol: "none", lineStyle: { opacity: 0 } };
    return [
      { ...band, data: bounded.map(({ step, low }) => [step, low]) },
      { ...band, areaStyle: { color, opacity: 0.15 }, data: bounded.map(({ step, low, high }) => [step, high - low]) },
      {
        type: "line",
        name: label,
        color,
        showSymbol: curve.length < 40,
        data: curve.map(({ step, mean }) => [step, mean]),
      },
    ];
  });
  const top = 24 + LEGEND_GAP * variants.length + LEGEND_LINE * variants.flatMap(({ label }) => linesOf(label)).length;
  const chart = init(null, null, { renderer: "svg", ssr: true, width: 800, height: 400 + top });
  chart.setOption({
    animation: false,
    backgroundColor: "#fff",
    legend: {
      orient: "vertical",
      left: 64,
      top: 12,
      itemGap: LEGEND_GAP,
      textStyle: { lineHeight: LEGEND_LINE },
      formatter: (label: string) => linesOf(label).join("\n"),
    },
    grid: { left: 72, right: 24, top, bottom: 56 },
    xAxis: { name: "step", nameLocation: "middle", nameGap: 30, minInterval: 1, max: "dataMax" },
    yAxis: { name: metric, nameLocation: "middle", nameGap: 48, scale: true },
    series,
  });
  const svg = chart.renderToSVGString();
  chart.dispose();
  return svg;
}
