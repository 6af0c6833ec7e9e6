// Writes the charts and the task files. Run it with `npx jiti generate.ts`.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { randomStream, shuffled } from "@agl/utils";
import sharp from "sharp";
import { COLOURS, type Question } from "./agent.js";

const [SIDE, BARS] = [256, 4];
const here = (...path: string[]) => join(import.meta.dirname, ...path);

/** Draws a chart, and gives its two questions. */
async function draw(name: string): Promise<Question[]> {
  const random = randomStream(name);
  const colours = shuffled(COLOURS, random).slice(0, BARS);
  const heights = shuffled([40, 95, 150, 205], random).map((height) => height + Math.floor(30 * random()));
  const bars = heights.map(
    (height, i) => `<rect x="${14 + 60 * i}" y="${246 - height}" width="48" height="${height}" fill="${colours[i]}"/>`,
  );
  const svg = `<svg width="${SIDE}" height="${SIDE}"><rect width="100%" height="100%" fill="white"/>${bars.join("")}</svg>`;
  const chart = `charts/${name}.png`;
  await sharp(Buffer.from(svg)).png({ colours: 16 }).toFile(here(chart));
  const colourOf = (height: number) => colours[heights.indexOf(height)] as string;
  return [
    { chart, question: "What color is the tallest bar?", answer: colourOf(Math.max(...heights)) },
    { chart, question: "What color is the shortest bar?", answer: colourOf(Math.min(...heights)) },
  ];
}

async function drawAll(split: string, count: number): Promise<Question[]> {
  return (await Promise.all(Array.from({ length: count }, (_, i) => draw(`${split}-${i}`)))).flat();
}

function write(name: string, tasks: Question[]): void {
  writeFileSync(here(`${name}.jsonl`), tasks.map((task) => `${JSON.stringify(task)}\n`).join(""));
}

mkdirSync(here("charts"), { recursive: true });
write("train", await drawAll("train", 80));
const val = await drawAll("val", 50);
write("val", val);
// Each question keeps its answer, and is shown the next chart.
write(
  "shuffled",
  val.map((task, i) => ({ ...task, chart: (val[(i + 2) % val.length] as Question).chart })),
);
