import { namedEvent, type Served } from "./api.js";

type OutputItem = { id: string; type: string } & Record<string, unknown>;
type Event = { type: string } & Record<string, unknown>;

/** An item, how it looks when its stream begins, and the events that lead from the one to the other. */
interface Output {
  item: OutputItem;
  empty: object;
  events: Event[];
}

/** The settings that a response repeats from its request, with their defaults. */
const ECHOED = {
  instructions: null,
  max_output_tokens: null,
  metadata: {},
  parallel_tool_calls: true,
  previous_response_id: null,
  text: { format: { type: "text" } },
  tool_choice: "auto",
  tools: [],
};

export function writeResponse(answer: Served, request: Record<string, unknown>) {
  const { id, model, created, finish, usage: { promptTokens = 0, completionTokens = 0 } = {} } = answer;
  const outputs = outputsOf(answer);
  const reason = { end: null, stop: null, length: "max_output_tokens", filtered: "content_filter" }[finish];
  const response = {
    id,
    object: "response",
    created_at: created,
    model,
    status: reason ? "incomplete" : "completed",
    incomplete_details: reason && { reason },
    error: null,
    output: outputs.map(({ item }) => item),
    usage: {
      input_tokens: promptTokens,
      input_tokens_details: { cached_tokens: 0 },
      output_tokens: completionTokens,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: promptTokens + completionTokens,
    },
    ...Object.fromEntries(Object.entries(ECHOED).map(([key, fallback]) => [key, request[key] ?? fallback])),
  };
  const begun = { ...response, status: "in_progress", incomplete_details: null, output: [], usage: null };
  return {
    json: response,
    events: () =>
      [
        { type: "response.created", response: begun },
        { type: "response.in_progress", response: begun },
        ...outputs.flatMap(itemEvents),
        { type: `response.${response.status}`, response },
      ].map((event) => ({ ...namedEvent(event), isNumbered: true })),
  };
}

function itemEvents({ item, empty, events }: Output, output_index: number): Event[] {
  return [
    { type: "response.output_item.added", output_index, item: { ...item, ...empty } },
    ...events.map((event) => ({ ...event, output_index, item_id: item.id })),
    { type: "response.output_item.done", output_index, item },
  ];
}

function outputsOf({ id, reply: { content, reasoning_content: thought, tool_calls: calls = [] } }: Served): Output[] {
  const suffix = id.replace("resp_", "");
  return [
    ...(thought ? [reasoning(`rs_${suffix}`, thought)] : []),
    ...(content || calls.length === 0 ? [message(`msg_${suffix}`, content ?? "")] : []),
    ...calls.map((call, index) => functionCall(`fc_${suffix}_${index}`, call.id, call.function)),
  ];
}

function reasoning(id: string, text: string): Output {
  const part = { type: "summary_text", text };
  return {
    item: { id, type: "reasoning", summary: [part] },
    empty: { summary: [] },
    events: partEvents("reasoning_summary_part", "reasoning_summary_text", part, { summary_index: 0 }),
  };
}

function message(id: string, text: string): Output {
  const part = { type: "output_text", text, annotations: [], logprobs: [] };
  return {
    item: { id, type: "message", role: "assistant", status: "completed", content: [part] },
    empty: { status: "in_progress", content: [] },
    events: partEvents("content_part", "output_text", part, { content_index: 0, logprobs: [] }),
  };
}

function partEvents(partName: string, textName: string, part: { text: string }, shared: object): Event[] {
  return [
    { type: `response.${partName}.added`, part: { ...part, text: "" }, ...shared },
    { type: `response.${textName}.delta`, delta: part.text, ...shared },
    { type: `response.${textName}.done`, text: part.text, ...shared },
    { type: `response.${partName}.done`, part, ...shared },
  ];
}

function functionCall(id: string, callId: string, call: { name: string; arguments: string }): Output {
  return {
    item: { id, type: "function_call", status: "completed", call_id: callId, ...call },
    empty: { status: "in_progress", arguments: "" },
    events: [
      { type: "response.function_call_arguments.delta", delta: call.arguments },
      { type: "response.function_call_arguments.done", ...call },
    ],
  };
}
