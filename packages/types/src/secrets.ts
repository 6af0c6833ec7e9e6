// The one rule for what is a secret, and how it is kept out of errors, logs, spans and `run.json`.
// A secret is known in three ways: by the name that it stands under, by its value once that has been seen under such a
// name (in the environment or in options), and by its shape within a text.
import { isObject, type Json, type JsonObject } from "./json.js";

export const HIDDEN = "[hidden]";

/** Names that always hold a secret. The rest of the name may be an index or a member, as in `apiKeys.0`. */
const SECRET_NAME =
  /((api|access|secret|private|subscription)[_-]?key|(^|\.|(access|auth|api|bearer|refresh|session)[_-]?)token|authorization|passw(or)?d|passphrase|secret|cookie|credential)(\.\d+)?$|(api[_-]?keys|passwords|secrets|cookies|credentials)(\.|$)/i;
/** Names that may: `serperKey` does, where `answerKey` and `stopToken` do not. The value decides. */
const DOUBTFUL_NAME = /(keys?|tokens?|auth|(^|[._-])(pass|pat|sig|signature))(\.\d+)?$/i;

/** As no person would write it, whatever it is called. Forty hexadecimal digits are more often a commit. */
const GENERATED = /^(?![\da-f]{40}$)[\w-]*?(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{24}[\w-]*$/i;

const mayBeKey = (value: unknown) =>
  typeof value === "string" && /^((Bearer|Basic) )?[\w+/=.~:%-]{8,}$/.test(value) && !/^[a-z_.]{1,19}$/i.test(value);

/** Whether `value` is a secret, given its name or its dotted path. */
export function isSecret(name: string, value: unknown): boolean {
  if (Array.isArray(value)) return value.some((item) => isSecret(name, item));
  if (typeof value !== "number" && (typeof value !== "string" || value === "")) return false;
  return SECRET_NAME.test(name) || (DOUBTFUL_NAME.test(name) && mayBeKey(value));
}

/** Each matches what comes before a secret, and then the secret. None takes a quote, so JSON stays JSON. */
const SHAPES = [
  /(:\/\/)([^\s/"'\\]{1,512})(?=@)/g, // scheme://user:password@host
  /(https?:\/\/[^\s/"'\\]{1,256}\/t\/)([\w.~%+=-]+)/g, // The token of one of AGL's servers.
  /([?&][\w-]{0,40}(?:key|token|sig|signature)=)([^\s&#"'\\]+)/gi,
  /(\b(?:Bearer|Basic) )((?![a-z]+\b(?![+/=.~-]\w))[\w+/=.~-]{8,})/gi,
  /(\b(?:cookie|authorization|api-key): )((?!Bearer |Basic )[^\n"'\\]{8,})/gi,
  /(;\s*pwd=)([^\s;"'\\]+)/gi,
  /()(?<![\w-])(sk-(?=[a-z-]*[A-Z\d])[\w-]{20,}|(?:hf|gsk|gh[opsu])_[A-Za-z\d]{30,}|AIza[\w-]{35}|eyJ[\w-]{8,}\.eyJ[\w.-]{8,})/g,
];
/** `name=value`, and `"name": "value"` or `name: 'value'`. The name decides. */
const ASSIGNMENTS = [
  /(?<![\w-])([\w-]{1,64})(=)([^\s&;,?"'\\]+)/g,
  /(?<![\w-])([\w-]{1,64})(\\?["']?[:=] ?\\?["'])([^"'\\\n]+)/g,
];
/** As in "send `Bearer TOKEN`". */
const PLACEHOLDER = /^([A-Z_:]{1,16}|\[\w+\]|<\w+>)\W*$/;

export function hideShapes(text: string): string {
  const hide = (before: string, secret: string) => before + (PLACEHOLDER.test(secret) ? secret : HIDDEN);
  let safe = text;
  for (const shape of SHAPES) safe = safe.replace(shape, (_, before, secret) => hide(before, secret));
  // These are tried at every word, which is slow.
  for (const form of /[:=]/.test(safe) ? ASSIGNMENTS : []) {
    safe = safe.replace(form, (all, name, sign, value) => (isSecret(name, value) ? hide(name + sign, value) : all));
  }
  return safe;
}

/** The secrets that this process has seen, each with the name that stands in for it. */
const known = new Map<string, string>();
/** A stand-in such as "postgres" or "anything" also occurs in honest text, which must not be changed. */
const ORDINARY = /^(.{0,7}|[a-z]{1,15}|[\d.]+)$/is;

function secretsIn(values: object, fromEnvFile = false, path = ""): [value: string, name: string][] {
  return Object.entries(values).flatMap(([key, value]): [string, string][] => {
    if (typeof value === "object" && value !== null) return secretsIn(value, fromEnvFile, `${path}${key}.`);
    if (typeof value !== "string") return [];
    const inUrl = value.match(/:\/\/[^\s/:]*:([^\s/]+)@/)?.[1];
    const isWhole = isSecret(path + key, value) || (fromEnvFile && GENERATED.test(value));
    const secret = isWhole ? value.trim().replace(/^(Bearer|Basic) /i, "") : inUrl;
    if (secret === undefined || ORDINARY.test(secret)) return [];
    const spellings = [
      secret,
      JSON.stringify(secret).slice(1, -1),
      new URLSearchParams({ "": secret }).toString().slice(1),
    ];
    return spellings.map((spelling) => [spelling, key.replace(/\W/g, "_")]);
  });
}

/** From now on, the secrets among `values`, which are plain data, are hidden wherever they turn up. */
export function rememberSecrets(values: object, { fromEnvFile = false } = {}): void {
  for (const [value, name] of secretsIn(values, fromEnvFile)) known.set(value, name);
}

/** Replaces each known secret, and each among `others`, with its name. Nothing else changes, so it is safe for data. */
export function hideKnown(text: string, others: object = {}): string {
  const found = [...known, ...secretsIn(others)].filter(([value]) => text.includes(value));
  // The longest goes first, since one secret may hold another.
  return found
    .sort(([a], [b]) => b.length - a.length)
    .reduce((safe, [value, name]) => safe.replaceAll(value, `[${name}]`), text);
}

/** What a server said, without the key that it was sent, which is hidden however ordinary it looks. */
export function hideKey(text: string, apiKey: string | undefined): string {
  return hideKnown(apiKey ? text.replaceAll(apiKey, "[apiKey]") : text, { apiKey });
}

/** An error's message or a line of a log, without the environment's secrets or anything shaped like one. */
export function redact(text: string): string {
  rememberSecrets(globalThis.process?.env ?? {});
  return hideShapes(hideKnown(text));
}

/** Options as `run.json` may hold them, each function by its name, and the paths of the secrets that were left out. */
export function recordable(options: unknown): { kept: JsonObject; withheld: string[] } {
  const named = (_: string, value: unknown) => (typeof value === "function" ? `[function ${value.name}]` : value);
  const all: JsonObject = JSON.parse(JSON.stringify(options, named));
  rememberSecrets(all);
  const withheld: string[] = [];

  function holdsSecret(path: string, value: Json): boolean {
    if (typeof value !== "object" || value === null) {
      return isSecret(path, value) || (typeof value === "string" && redact(value) !== value);
    }
    return Object.entries(value).some(([key, member]) => holdsSecret(`${path}.${key}`, member));
  }
  function keep(object: JsonObject, prefix: string): JsonObject {
    const entries = Object.entries(object).flatMap(([key, value]): [string, Json][] => {
      if (isObject(value)) return [[key, keep(value, `${prefix}${key}.`)]];
      // A list is kept or left out whole, as `--set` gives it.
      if (!holdsSecret(prefix + key, value)) return [[key, value]];
      withheld.push(prefix + key);
      return [];
    });
    return Object.fromEntries(entries);
  }
  return { kept: keep(all, ""), withheld };
}
