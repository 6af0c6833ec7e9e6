// Compiles the kernels for this system, with the C compiler that CC names or else `cc`. If that fails, AGL runs on ONNX
// Runtime, so it is an error only with --strict, which also makes every warning one.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import headers from "node-api-headers";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

const INSTRUCTION_SETS = {
  x64: {
    avx512bf16: ["-mavx512bw", "-mavx512bf16", "-mfma"],
    avx512: ["-mavx512f", "-mfma"],
    avx2: ["-mavx2", "-mfma"],
  },
  arm64: { neon: [] },
};

// The compiler may not fuse a product with a sum on its own, or a result would depend on which copy of a loop made it.
const FLAGS = "-std=gnu11 -O2 -ffp-contract=off -fno-math-errno -fno-strict-aliasing -pthread -Wall -Wextra".split(" ");

/** Links `sources` with the tuned kernels, compiled once for each of `sets`, into `output`. Objects go beside it. */
export async function compile(output, sources, options = {}) {
  const { compiler = process.env.CC ?? "cc", arch = process.arch, flags = [], linking = [] } = options;
  const sets = { ...INSTRUCTION_SETS[arch], ...options.sets };
  const run = (...args) => promisify(execFile)(compiler, [...FLAGS, ...flags, ...args], { cwd: here("native") });
  const objects = await Promise.all(
    Object.entries(sets).map(async ([set, own]) => {
      await run(...own, `-DSET=${set}`, "-c", "tuned.c", "-o", `${output}.${set}.o`);
      return `${output}.${set}.o`;
    }),
  );
  await run("kernels.c", "pool.c", ...sources, ...objects, ...linking, "-lm", "-o", output);
}

/** One that was built on a newer system may not. */
function loads(library) {
  try {
    return Boolean(createRequire(import.meta.url)(library));
  } catch {
    return false;
  }
}

async function build(strict) {
  // The kernels need POSIX threads and the vector types of GCC or Clang.
  if (process.platform === "win32" || !INSTRUCTION_SETS[process.arch]) return;
  const dir = here(`prebuilds/${process.platform}-${process.arch}`);
  const hash = createHash("sha256").update(readFileSync(here("build.mjs")));
  for (const file of readdirSync(here("native")).sort()) hash.update(readFileSync(here(`native/${file}`)));
  const [library, stamp, digest] = [join(dir, "kernels.node"), join(dir, "sources.sha256"), hash.digest("hex")];
  if (!strict && existsSync(stamp) && readFileSync(stamp, "utf8") === digest && loads(library)) return;

  // A library of older sources must not outlive a failure.
  rmSync(dir, { recursive: true, force: true });
  mkdirSync(dir, { recursive: true });
  const draft = mkdtempSync(join(dir, "draft-"));
  try {
    const flags = ["-fPIC", "-fvisibility=hidden", `-I${headers.include_dir}`, ...(strict ? ["-Werror"] : [])];
    const linking = ["-shared", ...(process.platform === "darwin" ? ["-undefined", "dynamic_lookup"] : [])];
    await compile(join(draft, "kernels.node"), ["binding.c"], { flags, linking });
    renameSync(join(draft, "kernels.node"), library);
    writeFileSync(stamp, digest);
  } finally {
    rmSync(draft, { recursive: true });
  }
}

if (process.argv[1] && realpathSync(process.argv[1]) === here("build.mjs")) {
  const strict = process.argv.includes("--strict");
  await build(strict).catch((error) => {
    if (strict) throw error;
    // With no compiler there is nothing to add to the line that the engine prints.
    if (error.code !== "ENOENT") console.error(`The native kernels were not built.\n${error.stderr ?? error.message}`);
  });
}
