import { postgresStore } from "@agl/store-postgres";
import { storeContract } from "@agl/testing";
import { afterAll, beforeAll, describe } from "vitest";
import { available } from "./support/needs.js";
import { POSTGRES_BIN, startPostgres } from "./support/postgres.js";

describe.skipIf(!available("PostgreSQL", POSTGRES_BIN))("on PostgreSQL", () => {
  let postgres = null;
  beforeAll(async () => {
    postgres = await startPostgres();
  });
  afterAll(() => postgres?.remove());
  let schemas = 0;
  const newUrl = () => `${postgres.url}?schema=test${schemas++}`;

  storeContract("PostgreSQL", () => postgresStore(newUrl()));
});
