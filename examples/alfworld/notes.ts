// A small model loses track of a long chat, and walks in circles. So the agent keeps notes, from what it has itself said
// and seen, and the model chooses among the game's admissible commands by them.
import type { Environment, Episode, Observation } from "@agl/types";

const IDLE = /^(look|inventory|help|close )/;
const STATES: Record<string, string> = { clean: "clean", heat: "hot", cool: "cool" };

/** A place's name goes there, and a thing's takes it. So the first token of a reply already says what is wanted. */
export const shorten = (command: string) =>
  command
    .replace(/^go to /, "")
    .replace(/^take (\w+) .*/, "$1")
    .replace(/^(put|move|clean|heat|cool) \w+ \d+/, "$1");

/** An observation says what is in hand and in sight. Its `actions` are shortened, and leave out any that would loop. */
export const withNotes = <Task>(world: Environment<Task>): Environment<Task> => ({
  open: async (task, options) => noted(await world.open(task, options)),
});

function noted(episode: Episode): Episode {
  let admissible: readonly string[] = [];
  let held: string | undefined;
  let place = "start";
  /** Commands since something was last taken, treated or put down. */
  const tried = new Set<string>();
  const taken = new Set<string>();

  function note(command: string): void {
    const [, verb = "", thing = "", kind] = command.match(/^(take|put|move|clean|heat|cool) ((\w+) \d+)/) ?? [];
    if (verb) tried.clear();
    tried.add(command);
    if (verb === "take") taken.add(thing);
    if (verb) held = verb === "take" ? kind : STATES[verb] && `${STATES[verb]} ${kind}`;
    place = command.match(/^(?:go to|open) (\w+)/)?.[1] ?? place;
  }

  function show({ actions = [], info }: Observation, text: string) {
    admissible = actions.filter((command) => !taken.has(command.match(/^take (\w+ \d+)/)?.[1] ?? ""));
    const offered = admissible.filter((command) => !IDLE.test(command) && !tried.has(command));
    return { text, info, actions: [...new Set(offered.map(shorten))] };
  }

  return {
    first: show(episode.first, `Task: ${episode.first.text.split("Your task is to: ").at(-1)?.trim()}`),
    async step(reply) {
      const command = admissible.find((command) => shorten(command) === reply);
      const step = await episode.step(command ?? reply);
      if (command) note(command);
      const observation = show(step.observation, `Holding ${held ?? "nothing"} at ${place}${seenIn(step.observation)}`);
      return { ...step, observation, truncated: step.truncated || (!step.done && observation.actions.length === 0) };
    },
    close: () => episode.close(),
  };
}

/** "you see a mug 2, a mug 1, and a pen 1" becomes ": mug pen". */
function seenIn({ text }: Observation): string {
  const kinds = new Set(text.split(", you see ")[1]?.match(/\w+(?= \d)/g));
  return kinds.size > 0 ? `: ${[...kinds].join(" ")}` : text.endsWith("is closed.") ? ", closed" : "";
}
