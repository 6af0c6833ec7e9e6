import { isObject } from "@agl/types";

// Arrow, under Hugging Face's datasets, gives every object in a column the keys of all the others, with null for those
// that it lacked. A null that was meant can be told from these only by a JSON schema that allows it.

/** A tool call's arguments without the nulls that `schema` does not allow. */
export function unpaddedArguments(value: unknown, schema: unknown): unknown {
  const forms = formsOf(schema);
  if (Array.isArray(value))
    return value.map((item) => unpaddedArguments(item, forms.find(({ items }) => items)?.items));
  if (!isObject(value)) return value;
  const members = Object.entries(value).flatMap(([key, member]) => {
    const own = forms.map(({ properties }) => Object(properties)[key]).find(Boolean);
    return member === null && !allowsNull(own) ? [] : [[key, unpaddedArguments(member, own)]];
  });
  return Object.fromEntries(members);
}

/** A tool or a JSON schema without its nulls, but for a default that may be one. */
export function unpaddedSchema(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(unpaddedSchema);
  if (!isObject(value)) return value;
  const kept = Object.entries(value).filter(
    ([key, member]) => member !== null || (key === "default" && allowsNull(value)),
  );
  return Object.fromEntries(kept.map(([key, member]) => [key, unpaddedSchema(member)]));
}

function allowsNull(schema: unknown): boolean {
  return formsOf(schema).some(({ type, nullable }) => nullable === true || [type].flat().includes("null"));
}

/** A schema and each of its alternatives. */
function formsOf(schema: unknown): Record<string, unknown>[] {
  return isObject(schema) ? [schema, ...[schema.anyOf, schema.oneOf].flat().flatMap(formsOf)] : [];
}
