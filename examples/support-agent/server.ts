// The shop's tools, as an MCP server over stdio. It knows nothing of AGL.
import { McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";
import { daysLeft, priceOf, stockOf } from "./shop.js";

const server = new McpServer({ name: "shop", version: "1.0.0" });
const say = (text: string) => ({ content: [{ type: "text" as const, text }] });
const anOrder = z.object({ order: z.int().min(100).max(999) });

server.registerTool("track_order", { description: "Says when an order arrives.", inputSchema: anOrder }, ({ order }) =>
  say(`Order ${order} arrives in ${daysLeft(order)} days.`),
);
server.registerTool("refund_order", { description: "Pays an order back.", inputSchema: anOrder }, ({ order }) =>
  say(`Order ${order} was refunded: ${priceOf(order)} dollars.`),
);
server.registerTool(
  "check_stock",
  { description: "Says how many of an item are for sale.", inputSchema: z.object({ item: z.string() }) },
  ({ item }) => say(`We have ${stockOf(item)} in stock.`),
);

await server.connect(new StdioServerTransport());
