// The shop's tools, as an MCP server over stdio. It knows nothing of AGL.
import { McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";
import { daysLeft, priceOf, stockOf } from "./shop.js";

const server = new McpServer({ name: "shop", version: "1.0.0" });
const say = (text: string) => ({ content: [{ type: "text" as const, text }] });
const anOrder = z.object({ order: z.int().min(100).max(999) });

server.registerTool("track_order", { description: "Tracks an order.", inputSchema: anOrder }, ({ order }) =>
  say(`Delivery in ${daysLeft(order)} days.`),
);
server.registerTool("refund_order", { description: "Refunds an order.", inputSchema: anOrder }, ({ order }) =>
  say(`Refund of ${priceOf(order)} dollars.`),
);
server.registerTool(
  "stock_level",
  { description: "Counts an item's stock.", inputSchema: z.object({ item: z.string() }) },
  ({ item }) => say(`Stock of ${stockOf(item)}.`),
);

await server.connect(new StdioServerTransport());
