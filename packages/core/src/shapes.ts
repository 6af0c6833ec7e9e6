import type { Logger } from "@agl/types";
import { redact } from "@agl/types/internal";
import { z } from "zod";

// Schemas for options that are code, not data. But for a logger, they pass the value through untouched.

export const aFunction = <T>() => z.custom<T>((value) => typeof value === "function", "expected a function");

export const having = <T>(method: keyof T & string, example: string) =>
  z.custom<T>((value) => typeof Object(value)[method] === "function", `expected ${example}`);

export const loggerSchema = z
  .custom<Logger>(
    (value) => ["debug", "info", "warn", "error"].every((level) => typeof Object(value)[level] === "function"),
    "expected an object with `debug`, `info`, `warn` and `error` methods, such as `console`",
  )
  .prefault(() => ({ debug() {}, info: console.info, warn: console.warn, error: console.error }))
  .transform(withoutSecrets);

function withoutSecrets(logger: Logger): Logger {
  const at =
    (level: keyof Logger) =>
    (...parts: unknown[]) =>
      logger[level](...parts.map((part) => (typeof part === "string" ? redact(part) : part)));
  return { debug: at("debug"), info: at("info"), warn: at("warn"), error: at("error") };
}
