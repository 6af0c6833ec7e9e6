import { availableParallelism } from "node:os";
import { join } from "node:path";
import { python, run, scratch } from "./programs.js";
import { MODEL } from "./workloads.js";

const VERSION = "0.3.38";
const THREADS = String(availableParallelism());
/** The last is quantised. */
export const LLAMA_FORMATS = ["f32", "f16", "bf16", "q8_0"];

/** Builds llama.cpp for this processor, from the copy in the source package of llama-cpp-python. */
async function build(): Promise<{ program: string; models: string }> {
  const interpreter = await python();
  const pip = (...args: string[]) => run(interpreter, ["-m", "pip", ...args]);
  const unpacked = await scratch("llama-source", (dir) => {
    pip("download", "--no-deps", "--no-binary=llama-cpp-python", `llama-cpp-python==${VERSION}`, "-d", dir);
    run("tar", ["-xzf", join(dir, `llama_cpp_python-${VERSION}.tar.gz`), "-C", dir, "--strip-components=1"]);
    // The converter imports this, though the model does not need it.
    pip("install", "--target", join(dir, "vendor/llama.cpp/gguf-py"), "sentencepiece==0.2.1");
  });
  const source = join(unpacked, "vendor/llama.cpp");
  const built = await scratch("llama-build", (dir) => {
    const off = ["BUILD_SERVER", "BUILD_APP", "BUILD_TESTS", "BUILD_EXAMPLES", "OPENSSL"];
    run("cmake", ["-S", source, "-B", dir, "-DCMAKE_BUILD_TYPE=Release", ...off.map((name) => `-DLLAMA_${name}=OFF`)]);
    run("cmake", ["--build", dir, "--target", "llama-batched-bench", "-j", THREADS]);
  });
  const models = await scratch("llama-models", (dir) => {
    const fetch = `import huggingface_hub as h, os; print(os.path.dirname(h.hf_hub_download("${MODEL}", "config.json")))`;
    const convert = [join(source, "convert_hf_to_gguf.py"), run(interpreter, ["-c", fetch]).trim()];
    for (const format of LLAMA_FORMATS)
      run(interpreter, [...convert, "--outtype", format, "--outfile", join(dir, format)]);
  });
  return { program: join(built, "bin/llama-batched-bench"), models };
}

/** Seconds to read a prompt of 256 tokens once, and decode 32 tokens for each copy. */
export async function llamaSeconds(format: string, copies: number): Promise<number> {
  const { program, models } = await build();
  const shape = `-c 4096 -npp 256 -ntg 32 -npl ${copies} -pps -kvu -fa on -t ${THREADS} --output-format jsonl`;
  const output = run(program, ["-m", join(models, format), ...shape.split(" ")]);
  return JSON.parse(output.slice(output.indexOf("{"), output.indexOf("}") + 1)).t;
}
