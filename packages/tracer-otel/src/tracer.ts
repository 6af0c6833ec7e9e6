import { isObject, type Logger, parseOptions, type Tracer } from "@agl/types";
import { z } from "zod";
import { type Connection, connect } from "./globals.js";
import { activeRecording, Recording } from "./recording.js";
import { inSpan } from "./scope.js";

const optionsSchema = z.strictObject({
  log: z
    .custom<Logger>((log) => isObject(log) && typeof log.warn === "function", "expected a logger, such as `console`")
    .optional()
    .describe("Is told about spans that could not be stored. The default is the console."),
});
export type OtelTracerOptions = z.input<typeof optionsSchema>;

/** Gives each attempt the OpenTelemetry spans that start under it, however many attempts share the process. */
export function otelTracer(options: OtelTracerOptions = {}): Tracer {
  const { log = console } = parseOptions("otelTracer()", optionsSchema, options);
  let connection: Connection | undefined;

  return {
    async run(ref, sink, work) {
      connection ??= connect(log);
      const recording = new Recording(ref, connection.tracer, sink, log);
      try {
        return await recording.during(work);
      } finally {
        await recording.finish();
      }
    },

    async span(name, work, { attributes } = {}) {
      const recording = activeRecording();
      return recording ? inSpan(recording, name, attributes, work) : work();
    },

    async close() {
      connection?.close();
      connection = undefined;
    },
  };
}
