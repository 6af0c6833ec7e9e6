const TREATMENTS = [
  ["clean", "SinkBasinType", "isClean"],
  ["heat", "MicrowaveType", "isHot"],
  ["cool", "FridgeType", "isCool"],
];

const nameOf = (type) => type.replace(/Type$/, "").toLowerCase();

/** Every task of the six kinds that the facts of an official room allow. */
export function tasksIn(room) {
  const facts = (name) =>
    [...room.matchAll(new RegExp(`\\(${name} (\\S+?)(?: (\\S+))?\\)`, "g"))].map((it) => it.slice(1));
  const having = (name) => new Set(facts(name).map(([subject]) => subject));
  const [placed, portable] = [having("inReceptacle"), having("pickupable")];
  const objects = facts("objectType").filter(([object]) => placed.has(object));
  const furniture = new Set(facts("receptacleType").map(([, type]) => type));
  const treatments = TREATMENTS.filter(([, appliance]) => furniture.has(appliance));
  const treatable = treatments.map(([verb]) => having(`${verb}able`));
  const instances = (type) => objects.filter(([object, own]) => own === type && portable.has(object));

  const tasks = [];
  for (const [target, type] of facts("canContain")) {
    const [first, second] = furniture.has(target) ? instances(type) : [];
    if (!first) continue;
    const [thing, place] = [nameOf(type), nameOf(target)];
    const add = (kind, sentence, more) => {
      const there = `(objectType ?o ${type}) (receptacleType ?r ${target}) (inReceptacle ?o ?r)`;
      tasks.push({ kind, sentence, goal: `(exists (?r - receptacle ?o - object) (and ${there} ${more}))` });
    };
    add("put", `put some ${thing} on ${place}`, "");
    const another = `(exists (?p - object) (and (objectType ?p ${type}) (inReceptacle ?p ?r) (not (= ?o ?p))))`;
    if (second) add("two", `find two ${thing} and put them in ${place}`, another);
    for (const [index, [verb, , state]] of treatments.entries()) {
      if (treatable[index].has(first[0])) add(verb, `${verb} some ${thing} and put it in ${place}`, `(${state} ?o)`);
    }
  }
  if (!objects.some(([, type]) => type === "DeskLampType")) return tasks;
  const lit = `(objectType ?t DeskLampType) (isToggled ?t) (inReceptacle ?t ?r) (receptacleAtLocation ?r ?l) (atLocation ?a ?l)`;
  for (const [object, type] of objects) {
    const goal = `(exists (?a - agent ?l - location ?r - receptacle ?o ?t - object) (and (holds ?a ?o) (objectType ?o ${type}) ${lit}))`;
    if (portable.has(object))
      tasks.push({ kind: "look", sentence: `examine the ${nameOf(type)} with the desklamp`, goal });
  }
  return tasks;
}
