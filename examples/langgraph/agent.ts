import { defineAgent } from "@agl/core";
import { Annotation, END, START, StateGraph } from "@langchain/langgraph";
import { ChatOpenAI } from "@langchain/openai";
import { lookUp, type Task } from "./shop.js";

const State = Annotation.Root({ question: Annotation<string>, entry: Annotation<string>, reply: Annotation<string> });

/** A shop assistant with two roles: the searcher chooses what to look up, and the writer replies from what it found. */
function createGraph(searcher: ChatOpenAI, writer: ChatOpenAI) {
  return new StateGraph(State)
    .addNode("search", async ({ question }) => {
      const query = await searcher.invoke([
        ["system", "Name the product whose price the customer wants. Reply with one word."],
        ["user", "Is the sofa expensive?"],
        ["assistant", "sofa"],
        ["user", question],
      ]);
      return { entry: lookUp(query.text) };
    })
    .addNode("write", async ({ entry }) => {
      const reply = await writer.invoke([
        ["system", "Tell the customer the price in the catalogue's entry."],
        ["user", "The sofa costs 250 dollars."],
        ["assistant", "That is 250 dollars."],
        ["user", entry],
      ]);
      return { reply: reply.text };
    })
    .addEdge(START, "search")
    .addEdge("search", "write")
    .addEdge("write", END)
    .compile();
}

export const agent = defineAgent(async ({ question, price }: Task, { llm, signal }) => {
  const chat = (role: string, maxTokens: number) => {
    const { baseURL, apiKey, model } = llm.as(role);
    return new ChatOpenAI({ model, apiKey, maxTokens, configuration: { baseURL } });
  };
  const { reply } = await createGraph(chat("searcher", 4), chat("writer", 12)).invoke({ question }, { signal });
  return { reward: Number(reply.match(/\d+/)?.[0]) === price, output: reply };
});
