import { randomUUID } from "node:crypto";
import { mkdir, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { parseOptions } from "@agl/types";
import { randomStream, shuffled } from "@agl/utils";
import { z } from "zod";
import { TASK_TYPES, type TaskType } from "../options.js";
import { GAME_FILE, RELEASE, SPLITS } from "../splits.js";
import { domain, grammar } from "./rules.js";

const optionsSchema = z.strictObject({
  split: z.enum(SPLITS),
  count: z.int().min(1),
  places: z.int().min(2).max(200).default(3).describe("Receptacles besides the sink, microwave and fridge."),
  things: z.int().min(0).max(500).default(4).describe("Objects besides those of the task."),
});
export type GenerateOptions = z.input<typeof optionsSchema>;
type Size = z.output<typeof optionsSchema>;

const FURNITURE = ["CounterTop", "DiningTable", "Shelf", "SideTable", "Cabinet", "Drawer"];
const APPLIANCES = ["SinkBasin", "Microwave", "Fridge"];
const OPENABLE = ["Cabinet", "Drawer", "Microwave", "Fridge"];
const THINGS = ["Apple", "Bowl", "Cup", "Egg", "Mug", "Plate", "Potato", "Tomato"];

const placed = (more = "") => `(exists (?r - receptacle ?o - object)
 (and (receptacleType ?r $TargetType) (objectType ?o $ThingType) (inReceptacle ?o ?r) ${more}))`;

/** Each type's sentence and goal. */
const GOALS: Record<TaskType, [string, string]> = {
  pick_and_place_simple: ["put a $Thing in $Target", placed()],
  look_at_obj_in_light: [
    "look at $Thing under the $Target",
    `(exists (?a - agent ?l - location ?r - receptacle ?o ?lamp - object) (and (holds ?a ?o) (objectType ?o $ThingType)
 (isToggled ?lamp) (inReceptacle ?lamp ?r) (receptacleAtLocation ?r ?l) (atLocation ?a ?l)))`,
  ],
  pick_clean_then_place_in_recep: ["clean some $Thing and put it in $Target", placed("(isClean ?o)")],
  pick_heat_then_place_in_recep: ["put a hot $Thing in $Target", placed("(isHot ?o)")],
  pick_cool_then_place_in_recep: ["put a cool $Thing in $Target", placed("(isCool ?o)")],
  pick_two_obj_and_place: [
    "put two $Thing in $Target",
    placed("(exists (?p - object) (and (objectType ?p $ThingType) (inReceptacle ?p ?r) (not (= ?o ?p))))"),
  ],
};

/** Writes small games of the six types in turn, in ALFWorld's format and layout. The same options give the same games. */
export async function generateGames(data: string, options: GenerateOptions): Promise<void> {
  const size = parseOptions("generateGames()", optionsSchema, options);
  for (let n = 0; n < size.count; n++) {
    const type = TASK_TYPES[n % TASK_TYPES.length] as TaskType;
    const folder = join(data, RELEASE, size.split, `${type}-generated`, `trial_${n}`);
    await mkdir(folder, { recursive: true });
    // Another process may be playing this game, and must not see half of it.
    const draft = join(folder, randomUUID());
    await writeFile(draft, JSON.stringify(generate(type, size, randomStream("alfworld", size.split, n))));
    await rename(draft, join(folder, GAME_FILE));
  }
}

function generate(type: TaskType, size: Size, random: () => number) {
  const pick = <T>(items: T[]) => items[Math.floor(random() * items.length)] as T;
  const objects = ["agent1 - agent", "loc_bar_start - location", "DeskLampType - otype"];
  objects.push(`${THINGS.map((kind) => `${kind}Type`).join(" ")} - otype`);
  objects.push(`${[...FURNITURE, ...APPLIANCES].map((kind) => `${kind}Type`).join(" ")} - rtype`);
  const init = ["(atLocation agent1 loc_bar_start)"];

  const furniture = shuffled(FURNITURE, random);
  const kinds = Array.from({ length: size.places }, (_, n) => furniture[n % furniture.length] as string);
  const places = [...kinds, ...APPLIANCES].map((kind, n) => {
    const id = `${kind.replace("Basin", "")}_bar_${n}_bar_${kind}`;
    objects.push(`${id} - receptacle`, `loc_bar_${n} - location`);
    init.push(`(receptacleType ${id} ${kind}Type)`, `(receptacleAtLocation ${id} loc_bar_${n})`);
    if (OPENABLE.includes(kind)) init.push(`(openable ${id})`);
    return { id, kind };
  });
  function put(kind: string, among: typeof places): void {
    const id = `${kind}_bar_${objects.length}`;
    objects.push(`${id} - object`);
    init.push(`(objectType ${id} ${kind}Type)`, `(inReceptacle ${id} ${pick(among).id})`);
    init.push(`(${kind === "DeskLamp" ? "toggleable" : "pickupable"} ${id})`);
  }

  const thing = pick(THINGS);
  const target = type === "look_at_obj_in_light" ? "DeskLamp" : pick(kinds);
  const elsewhere = places.filter(({ kind }) => kind !== target);
  put(thing, elsewhere);
  if (type === "pick_two_obj_and_place") put(thing, elsewhere);
  if (target === "DeskLamp") put(target, places.slice(0, size.places));
  for (let n = 0; n < size.things; n++) put(pick(THINGS.filter((kind) => kind !== thing)), places);

  const [sentence = "", goal] = GOALS[type].map((text) =>
    text.replaceAll("$Thing", thing).replaceAll("$Target", target),
  );
  const sections = [`(:objects\n${objects.join("\n")})`, `(:init\n${init.join("\n")})`, `(:goal ${goal})`];
  return {
    pddl_domain: domain(),
    grammar: grammar(sentence.toLowerCase()),
    pddl_problem: `(define (problem generated) (:domain small-house)\n${sections.join("\n")})`,
    solvable: true,
  };
}
