import { readFile } from "node:fs/promises";
import type { IncomingMessage } from "node:http";
import { AglError, failureOf, type Logger } from "@agl/types";
import { type Address, createGuard, type Listening, listenNode } from "@agl/utils/http";
import { toCsv } from "../inspect/csv.js";
import { imageFile } from "../inspect/image-files.js";
import type { Catalog } from "./catalog.js";
import type { Query } from "./query.js";
import { tables, views } from "./views.js";

/** Beside the built form of this file. */
const PAGE = new URL("page/", import.meta.url);
const FILES = new Map([
  ["/", { name: "index.html", type: "text/html" }],
  ["/main.js", { name: "main.js", type: "text/javascript" }],
  ["/main.css", { name: "main.css", type: "text/css" }],
]);
const HEADERS = {
  "content-security-policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'",
  "cross-origin-resource-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "referrer-policy": "no-referrer",
  "cache-control": "no-store",
};
const STATUSES: Record<string, number> = { AGL_UNAUTHORIZED: 403, AGL_NOT_FOUND: 404, AGL_INVALID_INPUT: 400 };

/** Serves the page, and the data that it polls for. It changes nothing. */
export function serveDashboard(
  catalog: Catalog,
  options: Address & { token?: string; log: Logger },
): Promise<Listening> {
  const guard = createGuard(options);
  const json = (value: unknown) => ({ type: "application/json", body: JSON.stringify(value) });

  async function answer(request: IncomingMessage): Promise<{ type: string; body: string | Buffer }> {
    const [path = "", search] = guard(request).split("?");
    if (path === "") throw new AglError("AGL_NOT_FOUND", "End this address with a slash.");
    const file = FILES.get(path);
    if (file) return { type: file.type, body: await readFile(new URL(file.name, PAGE)) };

    const [, name = "", csv] = /^\/api\/(\w+)(\.csv)?$/.exec(path) ?? [];
    const query: Query = Object.fromEntries(new URLSearchParams(search));
    if (path === "/api/image") {
      const { store } = await (await catalog.find(query.run)).open();
      const { type, bytes } = await imageFile(store, query.hash ?? "");
      return { type, body: bytes };
    }
    if (csv && isKeyOf(tables, name)) return { type: "text/csv", body: toCsv(await tables[name](catalog, query)) };
    if (!csv && isKeyOf(views, name)) return json(await views[name](catalog, query));
    throw new AglError("AGL_NOT_FOUND", "The dashboard has no such page. Its address ends at the slash.");
  }

  return listenNode(async (request, response) => {
    const { status, type, body } = await answer(request).then(
      (reply) => ({ status: 200, ...reply }),
      (error) => {
        const { code, message } = failureOf(error);
        options.log.debug(error);
        return { status: STATUSES[code] ?? 500, type: "text/plain", body: message };
      },
    );
    const charset = type.startsWith("image/") ? "" : "; charset=utf-8";
    response.writeHead(status, { ...HEADERS, "content-type": type + charset }).end(body);
  }, options);
}

const isKeyOf = <Table extends object>(table: Table, key: PropertyKey): key is keyof Table => Object.hasOwn(table, key);
