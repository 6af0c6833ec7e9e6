// Records the agent's traffic on a hosted model, teaches a small model from it, and exports that.
import { agl, whileServing } from "./commands.js";
import { sendTickets } from "./customers.js";
import { startStandIn } from "./hosted.js";

const { LLM_URL = await startStandIn(), LLM_MODEL = "stand-in" } = process.env;
const hosted = ["--llm", LLM_URL, "--model", LLM_MODEL];

await whileServing([...hosted, "--record", "runs/hosted-traffic"], (baseURL) => sendTickets(baseURL, 32));
await agl("train", "teach.config.ts", "--out", "runs/taught", ...process.argv.slice(2));
await agl("export", "--run", "runs/taught", "--out", "runs/shipped");
process.exit(); // The agent's MCP server would keep this process alive.
