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
        `I already have a ${other}. How much is the ${wanted}?`,
        `What does the ${wanted} cost? It is to go with my ${other}.`,
        `Forget the ${other}, tell me the price of the ${wanted}.`,
        `How much would I pay for a ${wanted} instead of a ${other}?`,
      ])
      .map((question) => ({ question, price: PRICES.get(wanted) ?? Number.NaN })),
  );
}
