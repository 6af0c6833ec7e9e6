// Builds the native kernels' property tests in several ways, with every warning an error, and runs them.
import { execFile, spawnSync } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { compile } from "../packages/device-native/build.mjs";
import { instructionSets } from "../packages/device-native/src/index.js";
import { scratch } from "../packages/policy-onnx/test/support.js";
import { available } from "./support/needs.js";

const has = (program) => available(program, spawnSync(program, ["--version"]).status === 0);

/** The instruction sets that were tried. A mismatch fails the program. */
async function properties(cases, { flags = [], ...options }, emulator = []) {
  const program = join(scratch(), "properties");
  await compile(program, ["reference.c", "../test/properties.c"], { ...options, flags: ["-Werror", ...flags] });
  const [command, ...args] = [...emulator, program, String(cases)];
  const { stdout } = await promisify(execFile)(command, args).catch(({ stdout, stderr }) =>
    expect.fail(stdout + stderr),
  );
  return stdout.trim().split("\n");
}

// AVX-512's vectors and tiles, with its two instructions spelt out, for processors that lack it.
const emulating = (...flags) => ({
  sets: { emulated512: ["-DEMULATE_AVX512", "-mavx2", "-mfma", "-Wno-psabi"] },
  flags: ["-DEMULATED=emulated512", ...flags],
});

test.runIf(has("cc") && process.arch === "x64").each([
  ["as they are built", 200, emulating()],
  ["under AddressSanitizer", 40, emulating("-fsanitize=address", "-O1")],
])("every kernel matches its reference, %s", async (_, cases, options) => {
  expect(await properties(cases, options)).toEqual([...instructionSets(), "emulated512"]);
});

test.runIf(has("aarch64-linux-gnu-gcc") && has("qemu-aarch64"))("every NEON kernel matches its reference", async () => {
  const options = { compiler: "aarch64-linux-gnu-gcc", arch: "arm64", linking: ["-static"] };
  expect(await properties(40, options, ["qemu-aarch64"])).toEqual(["neon"]);
});
