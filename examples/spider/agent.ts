import { defineAgent } from "@agl/core";
import { executionMatch, findDatabase, runQuery, type SpiderTask } from "@agl/env-spider";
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
}

const State = Annotation.Root({
  schema: Annotation<string>,
  question: Annotation<string>,
  query: Annotation<string>,
  result: Annotation<string>,
  runs: Annotation<boolean>,
  feedback: Annotation<string>,
  turns: Annotation<number>,
});

function createGraph(llm: Llm, database: string, { maxTurns, check, maxTokens, timeoutSeconds }: AgentOptions) {
  async function ask(role: string, [system, user]: Prompt): Promise<string> {
    const { baseURL, apiKey, model } = llm.as(role);
    const chat = new ChatOpenAI({ model, apiKey, maxTokens, maxRetries: 0, configuration: { baseURL } });
    const reply = await chat.invoke([
      ["system", system],
      ["user", user],
    ]);
    return reply.text;
  }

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
  const { schemaStyle, maxTurns, timeoutSeconds } = options;
  return defineAgent(async ({ db_id, question, query: gold }: SpiderTask, { llm, signal }) => {
    const database = findDatabase(dataDir, db_id);
    const schema = await schemaOf(database, schemaStyle);
    const graph = createGraph(llm, database, options);
    const { query, runs, turns } = await graph.invoke(
      { schema, question },
      { signal, recursionLimit: 3 * maxTurns + 1 },
    );
    const matches = await executionMatch({ database, gold, predicted: query, timeoutSeconds, signal });
    return { reward: +matches, output: query, metrics: { runs: +runs, turns } };
  });
}
