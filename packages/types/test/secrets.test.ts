import { failureOf } from "@agl/types";
import { recordable } from "@agl/types/internal";
import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";

afterEach(() => void vi.unstubAllEnvs());
const said = (text: string) => failureOf(new Error(text)).message;

test.each([
  { headers: { Authorization: "Bearer s3cr3t" } },
  { header: "Authorization: Bearer s3cr3t-and-more" },
  { apiKeys: ["s3cr3t"] },
  { apiKeys: { search: "s3cr3t" } },
  { serperKey: "s3cr3t0123" },
  { db: "host=db user=me password=s3cr3t" },
  { db: "host=db password='a s3cr3t'" },
  { db: "Server=db;Uid=me;Pwd=s3cr3t;" },
  { db: "postgres://db/x?sslmode=require&password=s3cr3t" },
  { urls: ["https://host/v1?api-key=s3cr3t"] },
  { servers: [{ client_secret: "s3cr3t" }] },
  { anything: "sk-proj-s3cr3t0123456789abcdefgh" },
])("%j is not recorded, and its place is", (params) => {
  const { kept, withheld } = recordable({ params });
  expect(JSON.stringify(kept)).not.toContain("s3cr3t");
  expect(withheld).toEqual([expect.stringContaining(`params.${Object.keys(params)[0]}`)]);
});

test("a setting that only sounds like a secret is recorded", () => {
  const settings = {
    ...{ answerKey: "strict", sortKey: "final_answer", stopToken: "<|im_end|>", maxTokens: 9, usePassword: false },
    ...{ revision: "12fd25f77366fa6b3b4b768ec3050bf629380bac", url: "http://host/v1?version=2", keys: ["a", "b"] },
  };
  expect(recordable(settings)).toEqual({ kept: settings, withheld: [] });
});

test.each([
  ['401 {"error": "bad", "access_token": "s3cr3t"}', '401 {"error": "bad", "access_token": "[hidden]"}'],
  ['{"detail": "no login with password=s3cr3t"}', '{"detail": "no login with password=[hidden]"}'],
  ["cannot reach redis://me:s3cr3t@host:1/0", "cannot reach redis://[hidden]@host:1/0"],
  ["Cookie: a=s3cr3t; b=2\nnext", "Cookie: [hidden]\nnext"],
])("an error that says %j loses its secret", (text, safe) => expect(said(text)).toBe(safe));

test("honest text is left alone, though a stand-in for a key is an ordinary word", () => {
  vi.stubEnv("POSTGRES_PASSWORD", "postgres");
  const text = "Send `Authorization: Bearer TOKEN`, or a Bearer token, to postgres://host with max_tokens=5.";
  expect(said(text)).toBe(text);
});

test("a key of the environment leaves any error, as it is, in JSON or in a URL", () => {
  const key = fc.string({ minLength: 8 }).map((text) => `k9${text}Z`);
  fc.assert(
    fc.property(key, fc.string(), (value, around) => {
      vi.stubEnv("SEARCH_API_KEY", value);
      for (const spelling of [value, JSON.stringify(value), String(new URLSearchParams({ q: value }))]) {
        expect(said(`${around} ${spelling} ${around}`)).not.toContain("k9");
      }
    }),
    { seed: 1, numRuns: 50 },
  );
});

// A pattern that took quadratic time would need minutes for these.
test.each(["sk-", "eyJ-", "://", "?key", "a-"])("a megabyte of %j is read to its end", (piece) => {
  const text = piece.repeat(1e6 / piece.length);
  expect(said(`${text} password=s3cr3t`) === `${text} password=[hidden]`).toBe(true);
});
