import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { inRepository, project } from "../../support/agl.js";
import { filesIn } from "./observe.js";

const FIXTURES = inRepository("e2e/release/formats/fixtures");
export const RELEASES = readdirSync(FIXTURES);

/** A new folder with the project, and what the release of that name wrote in it. */
export function restore(release) {
  const dir = project();
  for (const source of [join(FIXTURES, "../project"), join(FIXTURES, release)])
    cpSync(source, dir, { recursive: true });
  for (const path of filesIn(dir).filter((name) => name.endsWith(".gz"))) {
    writeFileSync(path.slice(0, -".gz".length), gunzipSync(readFileSync(path)));
    rmSync(path);
  }
  return dir;
}
