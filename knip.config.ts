import type { KnipConfig } from "knip";

// `!` marks what is shipped, which under --production must use all of its `dependencies` by itself.
const entry = ["src/**/*.ts!", "build.mjs!", "{test,page}/**/*.{ts,tsx}"];

// knip finds what a package declares and never imports. Biome finds the reverse.
export default {
  include: ["dependencies"],
  workspaces: {
    ".": { project: [] },
    "{packages,plugins}/*": { entry },
    // The config that `agl init` writes imports it, and the command lends it to a folder that has none.
    "packages/cli": { entry, ignoreDependencies: ["openai"] },
    // Some start the command by its path, or a server with `--import jiti/register`.
    "examples/*": { entry: ["**/*.ts!"], ignoreDependencies: ["@agl/cli", "jiti"] },
    bench: { entry: ["**/*.ts"] },
    e2e: { entry: ["**/*.{ts,mjs}"] },
  },
  // The root lends its tools to every test, and its `dependencies` are checked in e2e/release.
  ignoreIssues: { "package.json": ["dependencies", "devDependencies"] },
} satisfies KnipConfig;
