import { z } from "zod";

export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

/** Deeper values are refused, because recursive readers here and in other languages overflow their stacks on them. */
export const MAX_JSON_DEPTH = 100;

/** Whether arrays and objects nest more than `limit` deep. It never descends past the limit, so cycles are safe. */
export function nestsDeeperThan(value: unknown, limit: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  if (limit === 0) return true;
  if (Array.isArray(value)) return value.some((child) => nestsDeeperThan(child, limit - 1));
  for (const key in value) if (nestsDeeperThan((value as JsonObject)[key], limit - 1)) return true;
  return false;
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

// These two pass values through uncopied: they check presence and depth, and leave the rest to `JSON.stringify`.
export const jsonSchema = z
  .custom<Json>((value) => value !== undefined, "expected a JSON value")
  .refine((value) => !nestsDeeperThan(value, MAX_JSON_DEPTH), `nests more than ${MAX_JSON_DEPTH} levels deep`);
export const jsonObjectSchema = z
  .custom<JsonObject>(isObject, "expected an object")
  .refine((value) => !nestsDeeperThan(value, MAX_JSON_DEPTH), `nests more than ${MAX_JSON_DEPTH} levels deep`);
