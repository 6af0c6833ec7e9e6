// A made-up shop. Each figure follows from the order's number or the item's name, so it needs no database.
import { createHash } from "node:crypto";

const figure = (key: string, most: number) => 2 + (createHash("sha256").update(key).digest().readUInt16BE() % most);

export const daysLeft = (order: number) => figure(`days ${order}`, 20);
export const priceOf = (order: number) => figure(`price ${order}`, 97);
export const stockOf = (item: string) => figure(`stock ${item.toLowerCase()}`, 60);
