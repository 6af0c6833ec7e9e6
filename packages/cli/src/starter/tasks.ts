/** Each message names the product that the customer wants (`+`) and another (`-`). No wording is in both sets. */
const SETS = {
  train: {
    products: ["lamp", "kettle", "printer", "radio", "toaster", "camera", "fan", "drill", "chair", "mirror", "tent"],
    messages: [
      "I already have a -, so send me a +.",
      "Send me a +, not a -.",
      "Forget the -. I will take the +.",
      "I would like a + to go with my -.",
      "The - is too expensive, but I can buy the +.",
      "Please order a + instead of a -.",
      "My friend bought a -, and I need a +.",
      "One +, please. I do not need the -.",
      "No - for me, just the +.",
      "I want the + that is next to the -.",
      "I looked at the - but chose the +.",
      "Get me the + and leave the -.",
    ],
  },
  val: {
    products: ["blender", "heater", "clock", "ladder", "guitar", "pillow", "bucket", "helmet"],
    messages: [
      "I own a -. Now I want a +.",
      "I will buy the + rather than the -.",
      "Not the -, please. Make it the +.",
      "A + for me. My sister has the -.",
      "Skip the - and bring the +.",
      "I need a +, because I have a - already.",
      "The - can wait. Today I am buying a +.",
      "Ship the +, and never mind the -.",
    ],
  },
};

/** The starter's tasks as JSON Lines: every message about every product. */
export function starterTasks(split: keyof typeof SETS): string {
  const { products, messages } = SETS[split];
  const tasks = products.flatMap((product, p) =>
    messages.map((message, m) => {
      const others = products.filter((other) => other !== product);
      const other = others[(p + m) % others.length] ?? "";
      return { message: message.replace("+", product).replace("-", other), product };
    }),
  );
  return tasks.map((task) => `${JSON.stringify(task)}\n`).join("");
}
