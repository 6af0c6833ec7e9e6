import { defineConfig } from "vitest/config";

const interop = "**/*.interop.test.ts";
const exclude = ["**/node_modules/**", "**/dist/**"];

export default defineConfig({
  ssr: { resolve: { conditions: ["agl-source", "node"] } },
  test: {
    testTimeout: 60_000,
    hookTimeout: 60_000,
    // The default leaves a core free, which on two cores is half of them.
    maxWorkers: "100%",
    projects: [
      // Needs only Node.
      { extends: true, test: { name: "unit", include: ["**/*.test.ts"], exclude: [...exclude, interop] } },
      // Needs another program or a downloaded model.
      {
        extends: true,
        test: { name: "interop", include: [interop], exclude, testTimeout: 600_000, fileParallelism: false },
      },
    ],
  },
});
