export interface Task {
  question: string;
  price: number;
}

const PRODUCTS = {
  train: ["lamp", "kettle", "radio", "toaster", "camera", "drill", "chair", "mirror", "tent", "guitar"],
  val: ["blender", "heater", "clock", "ladder"],
};
const PRICES = new Map([...PRODUCTS.train, ...PRODUCTS.val].map((product, index) => [product, 12 + 7 * index]));

/** The catalogue's entry for a product's exact name. */
export function lookUp(query: string): string {
  const product = query.trim().toLowerCase();
  return PRICES.has(product) ? `The ${product} costs ${PRICES.get(product)} dollars.` : "Nothing was found.";
}

/** Questions that name two products, and ask the price of one. */
export function tasks(split: "train" | "val"): Task[] {
  return PRODUCTS[split].flatMap((wanted) =>
    PRODUCTS[split]
      .filter((other) => other !== wanted)
      .flatMap((other) => [
        `I like the ${wanted} more than the ${other}. How much is it?`,
        `The ${other} is too big, so I need the ${wanted}. What is the price?`,
        `I want a ${wanted}, not a ${other}. What will it cost?`,
        `My ${other} is fine but my ${wanted} broke. How much is a new one?`,
      ])
      .map((question) => ({ question, price: PRICES.get(wanted) ?? Number.NaN })),
  );
}
