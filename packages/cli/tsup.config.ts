import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { defineConfig, type Options } from "tsup";
import shared from "../../tsup.config.js";

/** The chart and page libraries are bundled, so their licences must travel with the bundle. */
const licences: NonNullable<Options["esbuildPlugins"]>[number] = {
  name: "licences",
  setup({ onEnd, initialOptions: { outdir = "dist" } }) {
    onEnd(({ metafile }) => {
      const inputs = Object.keys(metafile?.inputs ?? {});
      const libraries = new Set(inputs.flatMap((path) => path.match(/.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []));
      const notices = [...libraries].flatMap((dir) =>
        readdirSync(dir)
          .filter((name) => /^(licen[cs]e|notice)(\.\w+)?$/i.test(name))
          .map((name) => `# ${dir.split("node_modules/").at(-1)}\n\n${readFileSync(join(dir, name), "utf8")}`),
      );
      mkdirSync(outdir, { recursive: true });
      writeFileSync(join(outdir, "THIRD-PARTY-NOTICES.txt"), notices.join("\n"));
    });
  },
};

export default defineConfig([
  { ...(shared as Options), clean: ["!page/**"], esbuildPlugins: [licences] },
  // The dashboard's page, with its libraries inside it so that it works offline.
  {
    entry: ["page/main.tsx"],
    outDir: "dist/page",
    publicDir: "page/public",
    tsconfig: "page/tsconfig.json",
    platform: "browser",
    format: "esm",
    minify: true,
    silent: true,
    esbuildPlugins: [licences],
  },
]);
