import { AglError } from "@agl/types";
import { printParseErrorCode, visit } from "jsonc-parser";

/** Real games nest about 10 levels. */
export const MAX_DEPTH = 64;

export const badGame = (place: string, problem: string) =>
  new AglError("AGL_INVALID_INPUT", `${place}: ${problem} Mend the file, or fetch it again.`);

/** A file's own words, short enough for a message. */
export const quote = (text: string) => JSON.stringify(text.length > 60 ? `${text.slice(0, 60)}…` : text);

/** A text under the name that errors give it, such as "game.tw-pddl, pddl_domain". */
export class Source {
  constructor(
    readonly name: string,
    readonly text: string,
  ) {}

  error(offset: number, problem: string): AglError {
    const lines = this.text.slice(0, offset).split("\n");
    return badGame(`${this.name}, line ${lines.length}, column ${(lines.at(-1) as string).length + 1}`, problem);
  }

  /** Parses `json`, which lies at `start` in the text. */
  json(json = this.text, start = 0): unknown {
    try {
      return JSON.parse(json);
    } catch {
      throw this.jsonError(json, start);
    }
  }

  /** V8's messages do not always give a position, so a slower parser finds it. */
  private jsonError(json: string, start: number): unknown {
    let depth = 0;
    const enter = (offset: number) => {
      if (++depth > MAX_DEPTH) throw this.error(start + offset, `The JSON nests deeper than ${MAX_DEPTH} levels.`);
    };
    const leave = () => void depth--;
    const onError = (code: number, offset: number, length: number) => {
      const end = json.trimEnd().length;
      if (offset + length >= end && !/[}\]]/.test(json.charAt(offset))) {
        throw this.error(start + end, "The JSON is cut off here, or is not JSON.");
      }
      throw this.error(start + offset, `The JSON is malformed (${printParseErrorCode(code)}).`);
    };
    try {
      const visitor = { onObjectBegin: enter, onArrayBegin: enter, onObjectEnd: leave, onArrayEnd: leave, onError };
      visit(json, visitor, { disallowComments: true });
    } catch (error) {
      return error;
    }
    return this.error(start, "The JSON is malformed.");
  }
}
