// The two calls that the support agent makes for a ticket, each with the right reply.
const object = (properties) => ({ type: "object", properties, required: Object.keys(properties) });
const integer = (minimum, maximum) => ({ type: "integer", minimum, maximum });
const order = object({ order: integer(100, 999) });
const tools = [
  { name: "track_order", description: "Tracks an order.", parameters: order },
  { name: "refund_order", description: "Refunds an order.", parameters: order },
  { name: "stock_level", description: "Counts an item's stock.", parameters: object({ item: { type: "string" } }) },
].map((tool) => ({ type: "function", function: tool }));
const schema = object({ topic: { type: "string", enum: ["delivery", "refund", "stock"] }, number: integer(0, 999) });
const SYSTEM =
  "You work for a shop. Call one tool for the customer. Then give the topic, and the number that the tool found.";
const FOUND = { delivery: "Delivery in # days.", refund: "Refund of # dollars.", stock: "Stock of #." };

export function demonstration({ message, call: { name, input }, resolution }) {
  const spaced = (value) => JSON.stringify(value).replace(/[:,]/g, "$& ");
  const asked = [
    { role: "system", content: SYSTEM },
    { role: "user", content: message },
  ];
  const calling = {
    role: "assistant",
    content: null,
    tool_calls: [{ id: "c", type: "function", function: { name, arguments: spaced(input) } }],
  };
  const text = FOUND[resolution.topic].replace("#", resolution.number);
  const result = { role: "tool", tool_call_id: "c", content: JSON.stringify([{ type: "text", text }]) };
  const answer = { role: "assistant", content: spaced(resolution) };
  const response_format = { type: "json_schema", json_schema: { name: "response", schema } };
  return [
    { tools, response_format, messages: [...asked, calling] },
    { response_format, messages: [...asked, { ...calling, weight: 0 }, result, answer] },
  ];
}
