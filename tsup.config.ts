import { readdirSync, readFileSync } from "node:fs";
import { defineConfig } from "tsup";

// tsup runs in a package's folder and finds this file above it.
const { exports = {} } = JSON.parse(readFileSync("package.json", "utf8")) as {
  exports?: Record<string, { "agl-source"?: string }>;
};
const modules = Object.values(exports).flatMap((conditions) => conditions["agl-source"] ?? []);
const programs = readdirSync("src").filter((file) => /(^bin|worker)\.ts$/.test(file));

export default defineConfig({
  entry: [...modules, ...programs.map((file) => `./src/${file}`)],
  format: "esm",
  target: "node20",
  sourcemap: true,
  clean: ["!types/**"],
  removeNodeProtocol: false,
  silent: true,
});
