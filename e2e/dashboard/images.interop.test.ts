// A run with images, as the command and the dashboard show it.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseImage } from "@agl/utils";
import { describe, expect, test } from "vitest";
import { agl, inRepository, project, toyProject } from "../support/agl.js";
import { PICTURES, SEEING, SEEING_FILES } from "../support/seeing.js";
import { canBrowse, eventually, rowsOf, serve, train, useBrowser } from "./support.js";

const [DARK, LIGHT] = [parseImage(PICTURES.dark), parseImage(PICTURES.light)];
const short = ({ hash }) => hash.slice(0, 8);

async function trained() {
  const dir = project(SEEING_FILES);
  await train(dir, "run", { ...SEEING, steps: 1 }, { root: dir });
  return dir;
}

test("agl dev marks each image, and prints none of its bytes", async () => {
  const seeing = JSON.stringify(inRepository("e2e/support/seeing.ts"));
  const dir = toyProject(`(await import(${seeing})).SEEING`, SEEING_FILES);
  const { stdout, stderr } = await agl(dir, ["dev"]);
  expect(stdout + stderr).toContain(`"picture":"[image ${short(DARK)}]"`);
  expect(stdout + stderr).toContain(`Which?[image ${short(DARK)}, 64×48]`);
  expect(stdout + stderr).not.toContain("base64");
});

test("agl inspect marks each image, and saves those of what it shows or exports", async () => {
  const dir = await trained();
  const shown = await agl(dir, ["inspect", "run", "--step", "0", "--images", "one"]);
  expect(shown.stdout).toContain(`Which?[image ${short(DARK)}, 64×48]`);
  expect(readdirSync(join(dir, "one"))).toEqual([`${DARK.hash}.png`]);

  const { stdout } = await agl(dir, ["inspect", "run", "--jsonl", "--images", "all"]);
  const { task, turns } = JSON.parse(stdout.split("\n")[1]);
  const { data: _, ...image } = LIGHT;
  expect([task.picture, turns[0].images]).toEqual([`agl-image:${LIGHT.hash}`, [{ ...image, at: 6 }]]);
  expect(readFileSync(join(dir, "all", `${LIGHT.hash}.png`))).toEqual(PICTURES.light);
});

describe.runIf(canBrowse())("the dashboard", () => {
  const open = useBrowser();

  test("shows the pictures of a task and of its messages", async () => {
    const server = await serve(await trained(), ["run"]);
    const page = await open(server, "#run=run&view=rollouts");
    await rowsOf(page, "Rollouts")
      .first()
      .getByRole("link", { name: /\[image \w{8}\]/ })
      .click();
    for (const name of ["Task", "Transcript"]) {
      const picture = page.getByRole("region", { name }).getByRole("img");
      await eventually(() => picture.evaluate((image) => image.naturalWidth)).toBe(64);
    }

    const get = (hash) => fetch(`${server.url}api/image?run=run&hash=${hash}`);
    const { headers } = await get(DARK.hash);
    expect([headers.get("content-type"), headers.get("x-content-type-options")]).toEqual(["image/png", "nosniff"]);
    expect((await get("0".repeat(64))).status).toBe(404);
  });
});
