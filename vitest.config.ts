import { defineConfig } from "vitest/config";

const interop = "**/*.interop.test.ts";
const exclude = ["**/node_modules/**", "**/dist/**"];

export default defineConfig({
  ssr: { resolve: { conditions: ["agl-source", "node"] } },
  test: {
    testTimeout: 60_000,
    hookTimeout: 60_000,
    projects: [
      // Needs only Node.
      {
        extends: true,
        test: {
          name: "unit",
          include: ["**/*.test.ts"],
          exclude: [...exclude, interop],
          // Node would parse these certificates at each of some hundreds of starts, and no test here uses TLS.
          env: { NODE_EXTRA_CA_CERTS: "" },
        },
      },
      // Needs another program or a downloaded model, or starts processes for most of a minute.
      {
        extends: true,
        test: { name: "interop", include: [interop], exclude, testTimeout: 600_000 },
      },
    ],
  },
});
