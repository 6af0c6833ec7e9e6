import type { Span, Tokens } from "@agl/types";

type Named = Pick<Span, "name" | "attributes">;

export const firstText = (...values: unknown[]) =>
  values.find((value): value is string => typeof value === "string" && value !== "") ?? null;

/** The first of `values` that is a list of token ids and not empty. */
export function firstTokens(...values: unknown[]): Tokens {
  const isTokens = (value: unknown): value is Tokens =>
    Array.isArray(value) && value.length > 0 && value.every(Number.isInteger);
  return values.find(isTokens) ?? [];
}

/** The agent that a span stands for, in whichever way its framework says so. */
export function agentName({ name, attributes }: Named): string | null {
  return firstText(
    attributes["gen_ai.agent.name"],
    attributes["agent.name"],
    attributes["agentops.span.kind"] === "agent" && attributes["operation.name"],
    attributes.recipient_agent_type,
    attributes["langchain.chain.type"],
    attributes["executor.id"],
    attributes.type === "agent" && attributes["agentlightning.operation.input.name"],
    name.startsWith("langchain.Chain.") && attributes.lc_name,
  );
}

export function responseId({ attributes }: Named): string | null {
  return firstText(attributes["gen_ai.response.id"], attributes["agentlightning.operation.output.id"]);
}

/** For each response id, the name on the span that reports it, or else on that span's nearest named ancestor. */
export function agentNamesByResponse(spans: readonly Span[]): Map<string, string> {
  const byId = new Map<string | null, Span>(spans.map((span) => [span.spanId, span]));
  const names = new Map<string, string>();
  for (const span of spans) {
    const id = responseId(span);
    if (id === null) continue;
    // A set visits what is added during the loop, and only once, so parents that form a cycle end it.
    const lineage = new Set([span]);
    for (const member of lineage) {
      if (names.has(id)) break;
      const [name, parent] = [agentName(member), byId.get(member.parentId)];
      if (name !== null) names.set(id, name);
      if (parent) lineage.add(parent);
    }
  }
  return names;
}
