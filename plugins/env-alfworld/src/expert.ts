const words = (text: string) => text.split(" ");

/** Where anyone would look first for a kind of thing. Nothing here comes from the game being played. */
const HABITS = [
  ["apple egg lettuce potato tomato", "countertop diningtable fridge sinkbasin garbagecan microwave"],
  ["butterknife fork knife ladle spatula spoon", "countertop diningtable sinkbasin sidetable drawer"],
  ["kettle pan pot", "stoveburner countertop diningtable sinkbasin"],
  ["bowl cup mug plate", "countertop diningtable desk coffeemachine sinkbasin shelf fridge microwave cabinet"],
  ["pillow laptop newspaper remotecontrol", "sofa bed armchair coffeetable"],
  ["book", "bed desk"],
  ["toiletpaper", "toiletpaperhanger toilet countertop"],
  ["handtowel", "handtowelholder"],
  ["towel", "towelholder"],
  ["candle cloth soapbar soapbottle spraybottle", "countertop toilet bathtubbasin sinkbasin shelf garbagecan cabinet"],
].map(([things, places]) => ({ things: words(things as string), places: words(places as string) }));

/** Large surfaces show the most for one step, and closed things cost two. Other kinds come between. */
const SURFACES = words("countertop diningtable desk dresser sidetable coffeetable sofa armchair bed shelf");
const CLOSED = words("fridge microwave safe cabinet drawer");

/** The places of a room, likeliest first for a kind of thing, and then by number. */
function searchOrder(places: string[], thing: string): string[] {
  const likely = [...(HABITS.find(({ things }) => things.includes(thing))?.places ?? []), ...SURFACES];
  const ranked = places.map((place) => {
    const [kind = "", number] = words(place);
    const rank = likely.includes(kind) ? likely.indexOf(kind) : likely.length + 1 + CLOSED.indexOf(kind);
    return { place, rank, number: Number(number) };
  });
  return ranked.sort((a, b) => a.rank - b.rank || a.number - b.number).map(({ place }) => place);
}

const APPLIANCES = { clean: "sinkbasin", heat: "microwave", cool: "fridge" };
type Treatment = keyof typeof APPLIANCES;

interface Goal {
  thing: string;
  /** The kind of receptacle that it goes in, or of lamp that it goes under. */
  target: string;
  lamp: boolean;
  two: boolean;
  treatment?: Treatment;
}

const kindOf = (name: string) => name.split(" ")[0];
const namesIn = (text: string) => [...text.matchAll(/\ba (\w+ \d+)/g)].map(([, name]) => name as string);

/** Reads either wording of the six tasks. */
function readGoal(sentence: string): Goal | undefined {
  const [, thing, target] =
    sentence.match(/ (\w+) (?:and put (?:it|them) in|in|on|under the|with the) (\w+)\.?$/) ?? [];
  if (thing === undefined || target === undefined) return undefined;
  const word = sentence.match(/\b(clean|heat|hot|cool) /)?.[1];
  const treatment = (word === "hot" ? "heat" : word) as Treatment | undefined;
  return { thing, target, treatment, lamp: /^(look|examine) /.test(sentence), two: / two /.test(sentence) };
}

/**
 * A player that is given only what a model is: each reply, and the admissible commands. It looks in likely places
 * first and remembers what it saw. The function returns its next command, or nothing when it has run out of ideas.
 */
export function expert(intro: string): (reply: string, commands: string[]) => string | undefined {
  const [room = "", sentence = ""] = intro.split("Your task is to: ");
  const goal = readGoal(sentence.trim());
  if (!goal) return () => undefined;
  const { thing, target, treatment } = goal;
  const places = [...new Set(namesIn(room))];
  const firstPlace = (kind: string) => searchOrder(places, kind).find((place) => kindOf(place) === kind);

  /** What each place held when last seen. */
  const seen = new Map<string, string[]>();
  /** Things that are delivered, or cannot be picked up. */
  const done = new Set<string>();
  let commands: string[] = [];
  let destination: string | undefined;
  let held: string | undefined;
  let treated = false;

  const offered = (...choices: string[]) => choices.find((command) => commands.includes(command));
  // Receptacles can share a spot, and there is no going to one that is already within reach.
  const approach = (place: string) => (offered(`examine ${place}`) ? undefined : offered(`go to ${place}`));

  function recall(kind: string): [name: string, place: string] | undefined {
    for (const [place, names] of seen) {
      const name = names.find((name) => kindOf(name) === kind && !done.has(name));
      if (name) return [name, place];
    }
    return undefined;
  }

  let looking: string | undefined;
  function search(kind: string): string | undefined {
    const place = searchOrder(places, kind).find((place) => !seen.has(place));
    if (!place) return undefined;
    // It opens a place only once a reply has said that it is closed.
    const command = approach(place) ?? (looking === place ? offered(`open ${place}`) : offered(`examine ${place}`));
    looking = place;
    return command;
  }

  function fetch(): string | undefined {
    const found = recall(thing);
    if (!found) return search(thing);
    const [name, place] = found;
    // One of a pair that is already in the right kind of place stays, and the other joins it.
    const stays = goal?.two && kindOf(place) === target && (destination ?? place) === place;
    if (stays) destination = place;
    const command = stays ? undefined : (approach(place) ?? offered(`take ${name} from ${place}`));
    if (command?.startsWith("take ")) held = name;
    if (command) return command;
    done.add(name);
    return fetch();
  }

  function light(): string | undefined {
    const found = recall(target);
    return found ? (approach(found[1]) ?? offered(`use ${found[0]}`)) : search(target);
  }

  function treat(name: string, verb: Treatment): string | undefined {
    const appliance = firstPlace(APPLIANCES[verb]);
    const command = offered(`${verb} ${name} with ${appliance}`);
    treated = command !== undefined;
    return command ?? offered(`go to ${appliance}`);
  }

  function deliver(name: string): string | undefined {
    destination ??= firstPlace(target);
    const command = offered(`move ${name} to ${destination}`, `put ${name} in/on ${destination}`);
    if (!command) return destination && (approach(destination) ?? offered(`open ${destination}`));
    done.add(name);
    held = undefined;
    return command;
  }

  return (reply, admissible) => {
    commands = admissible;
    const [, on, inside, contents = ""] =
      reply.match(/(?:On the (\w+ \d+)|The (\w+ \d+) is open\. In it), you see (.*)/) ?? [];
    const place = on ?? inside;
    if (place) seen.set(place, namesIn(contents));
    if (!held) return fetch();
    if (goal.lamp) return light();
    return treatment && !treated ? treat(held, treatment) : deliver(held);
  };
}
