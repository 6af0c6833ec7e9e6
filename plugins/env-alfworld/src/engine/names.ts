import { shuffled } from "@agl/utils";
import type { Entity } from "./facts.js";
import type { Task } from "./pddl.js";

/**
 * Each entity's name in play: `mug_bar__minus_00_dot_59…` becomes "mug 2". Only entities in an initial fact are numbered,
 * and the first identifier of a kind gets the highest number, unless `random` deals the numbers out.
 */
export function nameEntities({ entities, init }: Task, random?: () => number): string[] {
  const present = new Set(init.flatMap(({ args }) => args));
  const kinds = new Map<string, Entity[]>();
  for (const [entity, { id }] of entities.entries()) {
    const end = id.indexOf("_bar_");
    if (end < 0 || !present.has(entity)) continue;
    const kind = id.slice(0, end) + (id.includes("basin") ? "basin" : "");
    if (!kinds.get(kind)?.push(entity)) kinds.set(kind, [entity]);
  }
  const names = entities.map(({ id }) => id);
  for (const [kind, members] of kinds) {
    const ordered = random ? shuffled(members, random) : members.toReversed();
    for (const [index, entity] of ordered.entries()) names[entity] = `${kind} ${index + 1}`;
  }
  return names;
}
