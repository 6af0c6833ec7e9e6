const item = { type: "string" };
const count = { type: "integer" };

const tool = (name: string, properties: Record<string, object>) =>
  ({ type: "function", function: { name, parameters: { type: "object", properties } } }) as const;

export const tools = [
  tool("add_stock", { item, count }),
  tool("remove_stock", { item, count }),
  tool("check_stock", { item }),
];

export const system = {
  role: "system",
  content: "You keep a shop's stock list. Answer each note with one call.",
} as const;

/** A shopkeeper's note, and the call that it asks for. */
export interface Note {
  note: string;
  tool: string;
  args: { item: string; count?: number };
}
