import type { Resources, ResourcesRecord } from "@agl/types";
import type { Checked } from "./arguments.js";
import { randomId } from "./lifecycle.js";
import type { Transaction } from "./transactions.js";

const LATEST = "latestResources";

export const latestResourcesId = ({ tables }: Transaction) => tables.getRecord("setting", LATEST);

export async function putResources(
  { tables, now }: Transaction,
  resources: Resources,
  id = randomId("rs", 12),
): Promise<ResourcesRecord> {
  const { version = 0, createTime = now } = (await tables.getRecord("resources", id)) ?? {};
  const record = { id, version: version + 1, createTime, updateTime: now, resources };
  await tables.putRecord("resources", id, record);
  await tables.putRecord("setting", LATEST, id);
  return record;
}

export async function listResources(tx: Transaction, query: Checked<"resourcesQuery">): Promise<ResourcesRecord[]> {
  if (query.id === undefined && !query.latest) return tx.tables.listRecords("resources");
  const id = query.id ?? (await latestResourcesId(tx));
  const record = id === undefined ? undefined : await tx.tables.getRecord("resources", id);
  return record ? [record] : [];
}
