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
export function searchOrder(places: string[], thing: string): string[] {
  const likely = [...(HABITS.find(({ things }) => things.includes(thing))?.places ?? []), ...SURFACES];
  const ranked = places.map((place) => {
    const [kind = "", number] = words(place);
    const rank = likely.includes(kind) ? likely.indexOf(kind) : likely.length + 1 + CLOSED.indexOf(kind);
    return { place, rank, number: Number(number) };
  });
  return ranked.sort((a, b) => a.rank - b.rank || a.number - b.number).map(({ place }) => place);
}
