// Reads the part of OTLP's protobuf that a store keeps, into the shape of OTLP's JSON.
import { MAX_JSON_DEPTH } from "@agl/types/internal";
import { BinaryReader, BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import { MAX_ITEMS, MAX_VALUES } from "../limits.js";
import { Malformed } from "../protocol.js";

type Scalar = [WireType, (reader: BinaryReader) => unknown];
/** By field number: the JSON name, the type, and whether it repeats. */
type Message = Record<number, [name: string, type: Scalar | (() => Message), repeated?: true]>;

const string: Scalar = [WireType.LengthDelimited, (reader) => reader.string()];
const hex: Scalar = [WireType.LengthDelimited, (reader) => Buffer.from(reader.bytes()).toString("hex")];
const base64: Scalar = [WireType.LengthDelimited, (reader) => Buffer.from(reader.bytes()).toString("base64")];
const nanos: Scalar = [WireType.Bit64, (reader) => String(reader.fixed64())];

const anyValue: Message = {
  1: ["stringValue", string],
  2: ["boolValue", [WireType.Varint, (reader) => reader.bool()]],
  3: ["intValue", [WireType.Varint, (reader) => String(reader.int64())]],
  4: ["doubleValue", [WireType.Bit64, (reader) => String(reader.double())]],
  5: ["arrayValue", () => arrayValue],
  6: ["kvlistValue", () => kvlistValue],
  7: ["bytesValue", base64],
};
const keyValue: Message = { 1: ["key", string], 2: ["value", () => anyValue] };
const arrayValue: Message = { 1: ["values", () => anyValue, true] };
const kvlistValue: Message = { 1: ["values", () => keyValue, true] };
const attributes: Message[number] = ["attributes", () => keyValue, true];

const event: Message = { 1: ["timeUnixNano", nanos], 2: ["name", string], 3: attributes };
const link: Message = { 1: ["traceId", hex], 2: ["spanId", hex], 4: attributes };
const status: Message = { 2: ["message", string], 3: ["code", [WireType.Varint, (reader) => reader.int32()]] };
const span: Message = {
  1: ["traceId", hex],
  2: ["spanId", hex],
  4: ["parentSpanId", hex],
  5: ["name", string],
  7: ["startTimeUnixNano", nanos],
  8: ["endTimeUnixNano", nanos],
  9: attributes,
  11: ["events", () => event, true],
  13: ["links", () => link, true],
  15: ["status", () => status],
};
const resourceSpans: Message = {
  1: ["resource", () => ({ 1: attributes })],
  2: ["scopeSpans", () => ({ 2: ["spans", () => span, true] }), true],
  3: ["schemaUrl", string],
};

export function decodeRequest(body: Uint8Array): unknown {
  let messages = 0;
  function decode(bytes: Uint8Array, message: Message, depth: number): Record<string, unknown> {
    if (depth > MAX_JSON_DEPTH) throw new Error(`it nests more than ${MAX_JSON_DEPTH} levels deep`);
    if (++messages > MAX_VALUES) throw new Error(`it holds more than ${MAX_VALUES} values`);
    const reader = new BinaryReader(bytes);
    const fields: Record<string, unknown> = {};
    while (reader.pos < reader.len) {
      const [number, wireType] = reader.tag();
      const field = message[number];
      if (!field) {
        reader.skip(wireType, number);
        continue;
      }
      const [name, type, repeated] = field;
      const isScalar = Array.isArray(type);
      if (wireType !== (isScalar ? type[0] : WireType.LengthDelimited)) throw new Error(`${name} has the wrong type`);
      const value = isScalar ? type[1](reader) : decode(reader.bytes(), type(), depth + 1);
      if (!repeated || !(name in fields)) fields[name] = repeated ? [value] : value;
      else if ((fields[name] as unknown[]).push(value) > MAX_ITEMS) throw new Error(`it has over ${MAX_ITEMS} ${name}`);
    }
    return fields;
  }
  try {
    return decode(body, { 1: ["resourceSpans", () => resourceSpans, true] }, 0);
  } catch (error) {
    throw new Malformed(`The body is not a usable ExportTraceServiceRequest: ${(error as Error).message}.`);
  }
}

/** An `ExportTraceServiceResponse` that holds a `partial_success`. */
export function encodePartialSuccess(rejectedSpans: number, errorMessage: string): Uint8Array {
  const writer = new BinaryWriter().tag(1, WireType.LengthDelimited).fork();
  writer.tag(1, WireType.Varint).int64(rejectedSpans).tag(2, WireType.LengthDelimited).string(errorMessage);
  return writer.join().finish();
}

/** A `google.rpc.Status`. */
export function encodeStatus(message: string): Uint8Array {
  return new BinaryWriter().tag(2, WireType.LengthDelimited).string(message).finish();
}
