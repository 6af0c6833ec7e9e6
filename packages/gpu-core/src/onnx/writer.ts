import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import { ANY } from "../ops.js";
import type { Shape } from "../tensor.js";

export const ELEMENT_TYPES = { float32: 1, int8: 3, int32: 6, int64: 7, int4: 22 } as const;

type Attribute = number | readonly number[] | string | { float: number };
/** A file beside the graph's, and a range of its bytes. */
type Place = { location: string; offset?: number; length?: number };
/** A protobuf field, by its number in onnx.proto. */
type Field = readonly [number, number | string | Uint8Array | { float: number }];

function message(...fields: Field[]): Uint8Array {
  const writer = new BinaryWriter();
  for (const [id, value] of fields) {
    if (typeof value === "number") writer.tag(id, WireType.Varint).int64(value);
    else if (typeof value === "string") writer.tag(id, WireType.LengthDelimited).string(value);
    else if (value instanceof Uint8Array) writer.tag(id, WireType.LengthDelimited).bytes(value);
    else writer.tag(id, WireType.Bit32).float(value.float);
  }
  return writer.finish();
}

const repeated = (id: number, values: readonly Field[1][]) => values.map((value): Field => [id, value]);

function attribute([name, value]: [string, Attribute]): Uint8Array {
  if (typeof value === "number") return message([1, name], [20, 2], [3, value]);
  if (typeof value === "string") return message([1, name], [20, 3], [4, value]);
  if ("float" in value) return message([1, name], [20, 1], [2, value]);
  return message([1, name], [20, 7], ...repeated(8, value));
}

/** Collects one ONNX graph. Each method that adds a tensor returns its name. */
export class OnnxWriter {
  readonly externalData: { path: string; data: Uint8Array }[] = [];
  readonly #fields: Field[] = [];
  readonly #nodes = new Map<string, string>();

  /** An axis of any length may be given a name. */
  input(name: string, type: keyof typeof ELEMENT_TYPES, shape: readonly (number | string)[]): string {
    const axes = shape.map((axis) => (axis === ANY ? message() : message([typeof axis === "string" ? 2 : 1, axis])));
    const tensorType = message([1, ELEMENT_TYPES[type]], [2, message(...repeated(1, axes))]);
    this.#fields.push([11, message([1, name], [2, message([1, tensorType])])]);
    return name;
  }

  output(tensor: string, name = tensor): void {
    if (name !== tensor) this.#fields.push([1, message([1, tensor], [2, name], [4, "Identity"])]);
    this.#fields.push([12, message([1, name], [2, message([1, message([1, ELEMENT_TYPES.float32])])])]);
  }

  /** `type` is an operator's name, after its domain and a colon unless that is the standard one. */
  node(type: string, inputs: string[], attributes: Record<string, Attribute> = {}): string {
    return this.#once([type, inputs, attributes], (name) => {
      const [operator = "", domain = ""] = type.split(":").reverse();
      const settings = repeated(5, Object.entries(attributes).map(attribute));
      return [1, message(...repeated(1, inputs), [2, name], [4, operator], [7, domain], ...settings)];
    });
  }

  float(value: number | readonly number[]): string {
    const [values, shape] = typeof value === "number" ? [[value], []] : [value, [value.length]];
    const numbers = values.map((float): Field => [4, { float }]);
    const fields: Field[] = [...repeated(1, shape), [2, ELEMENT_TYPES.float32], ...numbers];
    return this.#once([shape, String(values)], (name) => [5, message([8, name], ...fields)]);
  }

  integers(values: readonly number[]): string {
    const fields: Field[] = [[1, values.length], [2, ELEMENT_TYPES.int64], ...repeated(7, values)];
    return this.#once(values, (name) => [5, message([8, name], ...fields)]);
  }

  /** The numbers stay outside the file, which protobuf would limit to 2 GB. */
  external(type: keyof typeof ELEMENT_TYPES, shape: Shape, place: Place): string {
    const where = Object.entries(place).map(([key, value]): Field => [13, message([1, key], [2, String(value)])]);
    const fields: Field[] = [...repeated(1, shape), [2, ELEMENT_TYPES[type]], ...where, [14, 1]];
    return this.#once(place, (name) => [5, message([8, name], ...fields)]);
  }

  /** External numbers that are in memory. */
  constant(path: string, type: keyof typeof ELEMENT_TYPES, { data, shape }: { data: ArrayBufferView; shape: Shape }) {
    if (!this.externalData.some((known) => known.path === path)) {
      this.externalData.push({ path, data: new Uint8Array(data.buffer, data.byteOffset, data.byteLength) });
    }
    return this.external(type, shape, { location: path });
  }

  finish(): Uint8Array {
    const opsets = [message([2, 21]), message([1, "com.microsoft"], [2, 1])];
    return message([1, 10], ...repeated(8, opsets), [7, message([2, "graph"], ...this.#fields)]);
  }

  /** Equal expressions share one tensor. */
  #once(expression: unknown, write: (name: string) => Field): string {
    const key = JSON.stringify(expression);
    let name = this.#nodes.get(key);
    if (!name) {
      name = `%${this.#nodes.size}`;
      this.#nodes.set(key, name);
      this.#fields.push(write(name));
    }
    return name;
  }
}
