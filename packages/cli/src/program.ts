import { Command, InvalidArgumentError, Option } from "commander";
import manifest from "../package.json" with { type: "json" };
import type { Session } from "./session.js";

const whole = (min: number, max = Number.MAX_SAFE_INTEGER) => {
  return (text: string) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${min}${max < 1e9 ? ` to ${max}` : ""}.`);
  };
};
const port = whole(0, 65_535);
const STORE_HELP = "a SQLite file, a postgres:// URL, or the URL of `agl store` (its token comes from AGL_TOKEN)";

/** Declares every command. Each one's code loads only when it runs, so that `--help` and `agl store` start at once. */
export function createProgram(session: Session): Command {
  const program = new Command("agl")
    .description("Train the AI agent you already have with reinforcement learning.")
    .version(manifest.version)
    .exitOverride()
    .showHelpAfterError("Add --help for usage.")
    .hook("preAction", (_, command) => {
      session.verbose = Boolean(command.opts().verbose);
      if (command.opts().json) session.useJson();
    })
    .addHelpText(
      "after",
      "\nStart with `agl init`, then `agl dev`, then `agl train`.\nExit codes: 0 done, 1 the run or its gate failed, 2 bad usage or input.",
    );

  const command = (name: string, description: string, ...examples: string[]) =>
    program
      .command(name)
      .description(description)
      .addHelpText(
        "after",
        `\nExamples:\n${examples.map((example) => `  agl ${name} ${example}`.trimEnd()).join("\n")}`,
      );
  const readingConfig = (name: string, description: string, ...examples: string[]) =>
    command(name, description, ...examples)
      .argument("[config]", "a config file, or its folder (default: ./agl.config.ts)")
      .option("--set <key=value>", "change a config key, such as algorithm.steps=3; may be repeated", collect)
      .option("--seed <n>", "short for --set seed=N", whole(0))
      .option("--verbose", "also log each rollout, and the stacks of errors");
  const runningRollouts = (name: string, description: string, ...examples: string[]) =>
    readingConfig(name, description, ...examples)
      .option("--store <url>", STORE_HELP)
      .option("--host <host>", "the address that the model endpoint listens on (default: 127.0.0.1)")
      .option("--port <n>", "its port (default: any free one)", port)
      .option("--public-url <url>", "its address as runners on other machines see it")
      .option("--json", "print the result as one JSON object on stdout");
  const hosted = () =>
    new Option(
      "--llm <url>",
      "use a hosted model (its key comes from AGL_LLM_API_KEY, or OpenAI's from OPENAI_API_KEY)",
    );
  const hostedName = () => new Option("--model <name>", "the hosted model's name");

  command("init", "Write a config and small task files that run as they are.", "", "my-agent")
    .argument("[dir]", "where to write them", ".")
    .action(async (dir) => (await import("./commands/init.js")).init(dir, session));

  runningRollouts("dev", "Run a few tasks, and show what the model saw and said.", "", "--limit 1")
    .option("--limit <n>", "tasks from each set", whole(1), 2)
    .option("--spans", "log every span of each rollout, in place of its conversation")
    .addOption(hosted())
    .addOption(hostedName())
    .action(async (file, flags) => (await import("./commands/dev.js")).dev(file, flags, session));

  runningRollouts(
    "train",
    "Train the model, then show its score before and after.",
    "",
    "--set algorithm.steps=50 --out runs/long",
    "--out runs/long --resume",
  )
    .option("--out <dir>", "the run folder (default: a new one in ./runs)")
    .option("--resume", "continue the run in --out, or else this config's latest in ./runs")
    .action(async (file, flags) => (await import("./commands/train.js")).train(file, flags, session));

  runningRollouts(
    "verify",
    "Train a profile, draw its reward curve, and fail unless it learned soundly.",
    "profile.config.ts",
    "profile --baseline runs/before",
  )
    .option("--baseline <dir>", "an earlier run, to see whether the two curves differ")
    .option("--out <dir>", "the run folder (default: a new one in ./runs)")
    .option("--resume", "continue the run in --out")
    .action(async (file, flags) => (await import("./commands/verify.js")).verify(file, flags, session));

  runningRollouts(
    "eval",
    "Score the base model, a trained run or a hosted model on the validation tasks.",
    "",
    "--run runs/long --json",
    "--run runs/long/checkpoints/step-000020 --samples 8",
    "--llm http://127.0.0.1:8000/v1 --model my-model",
  )
    .addOption(new Option("--run <dir>", "score this run's best checkpoint, or this checkpoint").conflicts("llm"))
    .addOption(new Option("--split <set>", "the tasks to score").choices(["val", "test"]).default("val"))
    .option("--limit <n>", "score only the first N tasks", whole(1))
    .option("--samples <n>", "rollouts of each task, which gives pass@k (default: the config's `valSamples`)", whole(1))
    .option("--out <dir>", "keep the rollouts in this folder, for `agl compare`")
    .option("--resume", "continue the evaluation in --out, and reuse its finished rollouts")
    .addOption(hosted())
    .addOption(hostedName())
    .action(async (file, flags) => (await import("./commands/eval.js")).evaluate(file, flags, session));

  command(
    "inspect",
    "Say why a run does or does not learn, or show its transcripts.",
    "runs/long",
    "runs/long --step 5",
    "runs/long --jsonl > all.jsonl",
  )
    .argument("<dir>", "a run folder")
    .option("--step <n>", "show a group of this step's rollouts", whole(0))
    .option("--group <n>", "which group (default: the first whose rewards differ)", whole(1))
    .addOption(new Option("--split <set>", "which rollouts (default: train)").choices(["train", "val", "test"]))
    .addOption(new Option("--jsonl", "print a line of JSON for each rollout").conflicts("json"))
    .option("--images <dir>", "save the images that those rollouts show, each named by its hash")
    .option("--store <url>", `if the run did not use its own: ${STORE_HELP}`)
    .option("--json", "print the result as one JSON object on stdout")
    .action(async (dir, flags) => (await import("./commands/inspect.js")).inspect(dir, flags, session));

  comparing(
    command(
      "compare",
      "Say whether one model is better than another, and where it is worse.",
      "runs/old runs/new",
      "ev/old ev/new --by topic --require not-worse",
      "runs/* --out curves.svg",
    ),
  )
    .argument("<dirs...>", "runs, checkpoints, evaluations or folders of runs; the first is the baseline")
    .addOption(
      new Option(
        "--require <result>",
        "exit with 1 unless the others are `better`, `not-worse`, or shown to gain more than a number such as -0.02",
      ).argParser(requirement),
    )
    .option("--store <url>", `for runs that did not use their own: ${STORE_HELP}`)
    .addOption(new Option("--csv", "print every step as CSV").conflicts(["json", "require"]))
    .option("--out <file>", "also write the curves, as a .csv table or an .svg picture")
    .action(async (dirs, flags) => (await import("./commands/compare.js")).compare(dirs, flags, session));

  comparing(
    readingConfig(
      "sweep",
      "Train each combination of some values under several seeds, and compare them.",
      "--vary algorithm.learningRate=0.0001,0.001 --out runs/rate",
      "--vary algorithm.learningRate=0.0001,0.001 --out runs/rate --resume",
    ),
  )
    .option("--vary <key=a,b,c>", "a key as for --set, and its values, the baseline's first; may be repeated", collect)
    .option("--seeds <n>", "runs of each combination, with seeds counted from --seed", whole(1), 3)
    .requiredOption("--out <dir>", "the folder for its runs")
    .option("--resume", "continue the sweep in --out, with any new values or seeds")
    .option("--store <url>", STORE_HELP)
    .action(async (file, flags) => (await import("./commands/sweep.js")).sweep(file, flags, session));

  const openingModel = (name: string, description: string, ...examples: string[]) =>
    command(name, description, ...examples)
      .argument("[config]", "needed only for a policy of your own whose config has moved")
      .requiredOption("--run <dir>", "a run folder (for its best checkpoint), a checkpoint or an export")
      .option("--set <key=value>", "change an option, such as policy.device=webgpu; may be repeated", collect)
      .option("--verbose", "also log the stacks of errors");

  listening(
    command(
      "serve",
      "Serve trained or hosted models through the OpenAI and Anthropic APIs, and record their use.",
      "--run runs/long --port 8000",
      "--run old=runs/first --run new=runs/second",
      "--llm https://api.openai.com/v1 --model my-model --record traffic",
    )
      .argument(
        "[config]",
        "alone, serves its untrained model; with --run, needed only if a policy of your own has moved",
      )
      .option(
        "--run <[name=]dir>",
        "a run folder (for its best checkpoint), a checkpoint or an export; may be repeated",
        collect,
      )
      .addOption(hosted())
      .addOption(hostedName())
      .option("--record <dir>", "record chats and take feedback, in this folder or in the store at this URL")
      .option(
        "--keep-days <n>",
        "delete episodes that are idle for this long (default: the recording's last limit, or 30)",
        whole(1),
      )
      .option("--redact <file>", "a module whose default export rewrites each message before it is recorded"),
    8000,
  )
    .option("--allow-origin <url>", "a site whose pages may call the server; may be repeated", collect)
    .option("--max-queue <n>", "calls that may be running or waiting; further ones get a 429 (default: 256)", whole(1))
    .option(
      "--drain-seconds <n>",
      "how long running calls have to end after SIGTERM or Ctrl-C (default: 25)",
      whole(0, 86_400),
    )
    .option("--log-requests", "print a line of JSON for each request")
    .option("--set <key=value>", "change an option, such as policy.device=webgpu; may be repeated", collect)
    .option("--seed <n>", "makes sampling repeatable", whole(0))
    .option("--verbose", "also log the stacks of errors")
    .action(async (file, flags) => (await import("./commands/serve.js")).serve(file, flags, session));

  openingModel(
    "export",
    "Write a trained model for other programs.",
    "--run runs/long --out adapter",
    "--run runs/long --out model --merged",
    "--run runs/long --out model --format gguf --weights int8",
  )
    .requiredOption("--out <dir>", "a new folder")
    .option("--merged", "write a whole model, in place of a PEFT adapter")
    .addOption(
      new Option("--format <name>", "gguf is for llama.cpp and Ollama, and onnx for Transformers.js")
        .choices(["safetensors", "gguf", "onnx"])
        .default("safetensors"),
    )
    .addOption(new Option("--weights <type>", "round a GGUF's matrices to 8 bits").choices(["int8"]))
    .option("--json", "print the result as one JSON object on stdout")
    .action(async (file, flags) => (await import("./commands/export.js")).exportModel(file, flags, session));

  listening(
    command("dashboard", "Show runs in a web page that follows them live.", "runs", "--store http://127.0.0.1:4747"),
    4750,
  )
    .argument("[dirs...]", "run folders, or folders that hold them (default: runs)")
    .option("--store <url>", `a store to show, or that the runs used: ${STORE_HELP}`)
    .option("--verbose", "also log the stacks of errors")
    .action(async (dirs, flags) => (await import("./commands/dashboard.js")).dashboard(dirs, flags, session));

  readingConfig("runner", "Run the config's agent for a trainer in another process.", "--store http://127.0.0.1:4747")
    .option("--store <url>", STORE_HELP)
    .option("--concurrency <n>", "rollouts at once (default: the config's, or 64)", whole(1))
    .option("--run-id <id>", "serve only this run (default: every run in the store)")
    .action(async (file, flags) => (await import("./commands/runner.js")).runner(file, flags, session));

  listening(
    command(
      "store",
      "Serve a store to trainers, runners and Agent Lightning 0.3 clients.",
      "--port 4747 --db store.sqlite",
    ),
    4747,
  )
    .option("--db <path>", "a SQLite file or a postgres:// URL (default: store.sqlite)")
    .option("--verbose", "also log the stacks of errors")
    .action(async (flags) => (await import("./commands/store.js")).store(flags, session));

  listening(
    command(
      "gateway",
      "Serve Agent Lightning 1.0's protocol, so that verl trains the agents of `agl runner`.",
      "--store http://127.0.0.1:4747",
    ),
    8080,
  )
    .option("--store <url>", STORE_HELP, "store.sqlite")
    .option("--public-url <url>", "this server's address as runners on other machines see it")
    .option("--model <name>", "the registered model that answers (default: the only one)")
    .option("--train-temperature <t>", "overrides the agent's in training (default: 1)", Number)
    .option("--val-temperature <t>", "overrides the agent's in validation (default: 0.7)", Number)
    .option("--no-logprobs", "do not ask the model for log-probs in training")
    .option("--routed-experts", "ask which experts each token went to in training, for router replay")
    .option("--refuse-when-paused", "answer 429 during a pause, in place of holding the request")
    .option("--verbose", "also log the stacks of errors")
    .action(async (flags) => (await import("./commands/gateway.js")).gateway(flags, session));

  return program;
}

const listening = (command: Command, defaultPort: number) =>
  command
    .option("--port <n>", "0 takes any free port", port, defaultPort)
    .option("--host <host>", "beyond 127.0.0.1, a token is required", "127.0.0.1")
    .addOption(new Option("--token <token>", "the secret that clients must send").env("AGL_TOKEN"));

const comparing = (command: Command) =>
  command
    .option("--metric <name>", "what to compare, such as test/reward (default: val/reward)")
    .addOption(new Option("--goal <way>", "which way is better (default: max, for a reward)").choices(["max", "min"]))
    .option(
      "--by <column>",
      "slice by this column of the tasks (default: those with few values); may be repeated",
      collect,
    )
    .option("--json", "print the result as one JSON object on stdout");

function requirement(text: string): string | number {
  if (text === "better" || text === "not-worse") return text;
  if (text.trim() && Number.isFinite(Number(text))) return Number(text);
  throw new InvalidArgumentError("Give better, not-worse, or a number such as -0.02.");
}

const collect = (value: string, earlier: string[] = []) => [...earlier, value];
