import type { KnipConfig } from "knip";

// knip finds what a package declares and never imports. Biome finds the reverse.
export default {
  include: ["dependencies"],
  workspaces: {
    ".": { project: [] },
    // `!` marks what is shipped, which under --production must use all of its `dependencies` by itself.
    "{packages,plugins}/*": { entry: ["src/**/*.ts!", "build.mjs!", "{test,page}/**/*.{ts,tsx}"] },
    // Some start the command by its path.
    "examples/*": { entry: ["**/*.ts!"], ignoreDependencies: ["@agl/cli"] },
    bench: { entry: ["**/*.ts"] },
    e2e: { entry: ["**/*.{ts,mjs}"] },
  },
  // The root lends its tools to every test, and its `dependencies` are checked in e2e/release.
  ignoreIssues: { "package.json": ["dependencies", "devDependencies"] },
} satisfies KnipConfig;
