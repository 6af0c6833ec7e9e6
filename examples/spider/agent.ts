import { defineAgent } from "@agl/core";
import { executionMatch, findDatabase, runQuery, type SpiderTask, voteOnQueries } from "@agl/env-spider";
import type { Llm } from "@agl/types";
import { Annotation, END, START, StateGraph } from "@langchain/langgraph";
import { ChatOpenAI } from "@langchain/openai";
import { type SchemaStyle, schemaOf } from "./data.js";
import { approves, checkPrompt, type Prompt, queryIn, rewritePrompt, writePrompt } from "./prompts.js";

export interface AgentOptions {
  /** The most queries that it writes. */
  maxTurns: number;
  /** Without a check, the first query is final. */
  check: boolean;
  schemaStyle: SchemaStyle;
  maxTokens: number;
  timeoutSeconds: number;
  /** Outside training, how many more queries are sampled for a vote, which is reported beside the reward. */
  vote?: number;
}

const VOTE_TEMPERATURE = 0.8;

const State = Annotation.Root({
  schema: Annotation<string>,
  question: Annotation<string>,
  query: Annotation<string>,
  result: Annotation<string>,
  runs: Annotation<boolean>,
  feedback: Annotation<string>,
  turns: Annotation<number>,
});

async function complete(llm: Llm, [system, user]: Prompt, sampling: { maxTokens: number; temperature?: number }) {
  const { baseURL, apiKey, model } = llm;
  const chat = new ChatOpenAI({ model, apiKey, ...sampling, maxRetries: 0, configuration: { baseURL } });
  const reply = await chat.invoke([
    ["system", system],
    ["user", user],
  ]);
  return reply.text;
}

function createGraph(llm: Llm, database: string, { maxTurns, check, maxTokens, timeoutSeconds }: AgentOptions) {
  const ask = (role: string, prompt: Prompt) => complete(llm.as(role), prompt, { maxTokens });

  return new StateGraph(State)
    .addNode("write_query", async (state) => {
      const reply = await ask("write_query", writePrompt(state));
      return { query: queryIn(reply) ?? reply, turns: 1 };
    })
    .addNode("execute_query", async ({ query }, { signal }) => {
      const { text, columns } = await runQuery({ database, sql: query, timeoutSeconds, signal });
      // An empty reply does not fail, but it selects nothing.
      return { result: text, runs: columns.length > 0 };
    })
    .addNode("check_query", async (state) => ({ feedback: await ask("check_query", checkPrompt(state)) }))
    .addNode("rewrite_query", async (state) => {
      const reply = await ask("rewrite_query", rewritePrompt(state));
      return { query: queryIn(reply) ?? state.query, turns: state.turns + 1 };
    })
    .addEdge(START, "write_query")
    .addEdge("write_query", "execute_query")
    .addConditionalEdges("execute_query", () => (check ? "check_query" : END))
    .addConditionalEdges("check_query", ({ feedback, turns }) =>
      approves(feedback) || turns >= maxTurns ? END : "rewrite_query",
    )
    .addEdge("rewrite_query", "execute_query")
    .compile();
}

/** Writes a query, runs it, checks it and rewrites it. The reward is the execution match of the last one. */
export function sqlAgent(dataDir: string, options: AgentOptions) {
  const { schemaStyle, maxTurns, maxTokens, timeoutSeconds, vote } = options;
  return defineAgent(async ({ db_id, question, query: gold }: SpiderTask, { llm, signal, rollout }) => {
    const database = findDatabase(dataDir, db_id);
    const schema = await schemaOf(database, schemaStyle);
    const graph = createGraph(llm, database, options);
    const { query, runs, turns } = await graph.invoke(
      { schema, question },
      { signal, recursionLimit: 3 * maxTurns + 1 },
    );
    const score = async (predicted: string) =>
      +(await executionMatch({ database, gold, predicted, timeoutSeconds, signal }));
    const result = { reward: await score(query), output: query, metrics: { runs: +runs, turns } };
    if (!vote || rollout.mode === "train") return result;

    const sampling = { maxTokens, temperature: VOTE_TEMPERATURE };
    const replies = Array.from({ length: vote }, () =>
      complete(llm.as("vote"), writePrompt({ schema, question }), sampling),
    );
    // Sorted, so that a tie does not go to whichever reply came first.
    const queries = (await Promise.all(replies)).map((reply) => queryIn(reply) ?? reply).sort();
    const winner = await voteOnQueries({ database, queries, timeoutSeconds, signal });
    return { ...result, metrics: { ...result.metrics, vote: winner === null ? 0 : await score(winner) } };
  });
}
