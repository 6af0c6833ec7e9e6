// A small domain and grammar of our own, whose commands and replies follow ALFWorld's.

const HERE = "(atLocation ?a ?l) (receptacleAtLocation ?r ?l)";
const REACHABLE = "(or (not (openable ?r)) (opened ?r))";

interface Verb {
  /** The variables besides the agent `?a`. */
  uses: string;
  needs: string;
  does: string;
  command: string;
  reply: string;
}

const AT_PLACE = "?l - location ?r - receptacle";
const WITH_THING = `${AT_PLACE} ?o - object`;

const treatment = (verb: string, appliance: string, does: string): Verb => ({
  uses: WITH_THING,
  needs: `${HERE} (holds ?a ?o) (receptacleType ?r ${appliance}Type)`,
  does,
  command: `${verb} {o} with {r}`,
  reply: `You ${verb} the {o.name} using the {r.name}.`,
});

const VERBS: Record<string, Verb> = {
  go: {
    uses: `${AT_PLACE} ?from - location`,
    needs: "(atLocation ?a ?from) (receptacleAtLocation ?r ?l)",
    does: "(not (atLocation ?a ?from)) (atLocation ?a ?l)",
    command: "go to {r}",
    reply: "You arrive at {r.name}. #contents#",
  },
  open: {
    uses: AT_PLACE,
    needs: `${HERE} (openable ?r) (not (opened ?r))`,
    does: "(opened ?r)",
    command: "open {r}",
    reply: "You open the {r.name}. #contents#",
  },
  close: {
    uses: AT_PLACE,
    needs: `${HERE} (opened ?r)`,
    does: "(not (opened ?r))",
    command: "close {r}",
    reply: "You close the {r.name}.",
  },
  take: {
    uses: WITH_THING,
    needs: `${HERE} ${REACHABLE} (inReceptacle ?o ?r) (pickupable ?o) (not (holdsAny ?a))`,
    does: "(not (inReceptacle ?o ?r)) (holds ?a ?o) (holdsAny ?a)",
    command: "take {o} from {r}",
    reply: "You pick up the {o.name} from the {r.name}.",
  },
  move: {
    uses: WITH_THING,
    needs: `${HERE} ${REACHABLE} (holds ?a ?o)`,
    does: "(inReceptacle ?o ?r) (not (holds ?a ?o)) (not (holdsAny ?a))",
    command: "move {o} to {r}",
    reply: "You move the {o.name} to the {r.name}.",
  },
  use: {
    uses: WITH_THING,
    needs: `${HERE} (inReceptacle ?o ?r) (toggleable ?o)`,
    does: "(isToggled ?o)",
    command: "use {o}",
    reply: "You turn on the {o.name}.",
  },
  clean: treatment("clean", "SinkBasin", "(isClean ?o)"),
  heat: treatment("heat", "Microwave", "(isHot ?o) (not (isCool ?o))"),
  cool: treatment("cool", "Fridge", "(isCool ?o) (not (isHot ?o))"),
  examine: { uses: AT_PLACE, needs: HERE, does: "(checked ?r)", command: "examine {r}", reply: "#contents#" },
  inventory: { uses: "", needs: "", does: "(checked ?a)", command: "inventory", reply: "#carried#" },
};

export const domain = () => `(define (domain small-house)
(:types agent location receptacle object rtype otype)
${Object.entries(VERBS)
  .map(
    ([name, { uses, needs, does }]) =>
      `(:action ${name}\n :parameters (?a - agent ${uses})\n :precondition (and ${needs})\n :effect (and ${does}))`,
  )
  .join("\n")})`;

const listOf = (variable: string, query: string) => `[{${variable}.indefinite + ' ' + ${variable}.name | ${query}}]`;

export function grammar(task: string): string {
  const things = listOf("o", "inreceptacle(o:object, r:receptacle)");
  const places = listOf("r", "receptacleatlocation(r:receptacle, l:location)");
  const rules = {
    intro: [{ rhs: `You are in the middle of a room. Looking quickly around you, you see ${places}.\n\n#task#` }],
    task: [{ rhs: `Your task is to: ${task}.` }],
    contents: [
      { condition: "opened(r:receptacle)", rhs: `The {r.name} is open. In it, you see ${things}.` },
      { condition: "openable(r:receptacle)", rhs: "The {r.name} is closed." },
      { rhs: `On the {r.name}, you see ${things}.` },
    ],
    carried: [
      { condition: "holdsany(a:agent)", rhs: `You are carrying: ${listOf("o", "holds(a:agent, o:object)")}.` },
      { rhs: "You are not carrying anything." },
    ],
    list_empty: [{ rhs: "nothing" }],
    list_separator: [{ rhs: ", " }],
    list_last_separator: [{ rhs: ", and " }],
  };
  const actions = Object.entries(VERBS).map(
    ([name, { command, reply }]) => `action ${name} {\n template :: "${command}";\n feedback :: "${reply}";\n}`,
  );
  return [`grammar :: """\n${JSON.stringify(rules, null, 1)}\n""";`, ...actions].join("\n");
}
