import { localExecutor } from "@agl/code-exec";
import { describe } from "vitest";
import { python } from "../../../e2e/support/needs.js";
import { executorContract } from "./contract.js";

const program = python("AGL_TEST_PYTHON", "sys");

describe.runIf(program)("with Python", () => {
  executorContract("local", "Python", (limits) => localExecutor({ program, ...limits }));
});
