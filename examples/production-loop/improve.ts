// Records the small model's own traffic, gives feedback on it after a restart, and learns from that alone.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { randomStream, shuffled } from "@agl/utils";
import { agl, whileServing } from "./commands.js";
import { review, sendFeedback, sendTickets, type Visit } from "./customers.js";

const { dpo, shuffle, set } = parseArgs({
  options: { dpo: { type: "boolean" }, shuffle: { type: "boolean" }, set: { type: "string", multiple: true } },
}).values;
const method = dpo ? "dpo" : "kto";
const config = ["improve.config.ts", ...[`params.method=${method}`, ...(set ?? [])].flatMap((each) => ["--set", each])];
const server = [...config, "--record", "runs/own-traffic"];

// An application keeps each reply's id beside its ticket. A second run finds them, and sends no more traffic.
const VISITS = "runs/visits.json";
if (!existsSync(VISITS))
  writeFileSync(VISITS, JSON.stringify(await whileServing(server, (url) => sendTickets(url, 240))));
const visits: Visit[] = JSON.parse(readFileSync(VISITS, "utf8"));

// As a control, each ticket can get the feedback that was meant for another.
const reviewed = shuffle ? shuffled(visits, randomStream("control")) : visits;
await whileServing(server, async (baseURL) => {
  for (const [index, { outcome }] of visits.entries()) {
    await sendFeedback(baseURL, outcome.replyIds, review(reviewed[index] as Visit));
  }
});

await agl("train", ...config, "--out", `runs/${method}${shuffle ? "-shuffled" : ""}`);
process.exit(); // The agent's MCP server would keep this process alive.
