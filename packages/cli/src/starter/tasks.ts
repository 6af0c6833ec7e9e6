/** For each team, what customers write to it. The last two are kept for validation, so the model never trains on them. */
const MESSAGES = {
  billing: [
    "I was charged twice for the *.",
    "Please refund what I paid for the *.",
    "The invoice for my * shows the wrong price.",
    "My card was declined when I paid for the *.",
    "Why is there an extra fee on the bill for my *?",
    "Can I pay for the * in monthly payments?",
    "I need a receipt that shows the tax on my *.",
    "You took too much money for the *.",
    "The discount was left off what I paid for the *.",
    "When will the refund for my * reach my bank?",
  ],
  shipping: [
    "My * has not arrived yet.",
    "Where is the parcel with my *?",
    "The tracking number for my * shows nothing.",
    "Can you deliver the * to another address?",
    "The courier left my * at the wrong house.",
    "How many days will the * take to get here?",
    "I missed the delivery of my *.",
    "Has the * I ordered been sent?",
    "The package with my * is a week late.",
    "Could the driver bring my * on Friday?",
  ],
  repairs: [
    "My * will not turn on.",
    "The * makes a loud noise and then stops.",
    "A button on my * is broken.",
    "My * gets very hot after a few minutes.",
    "Can you fix the crack in my *?",
    "The * stopped working yesterday.",
    "There is a loose wire in my *.",
    "My * keeps switching itself off.",
    "Smoke came out of my * and now it is dead.",
    "The switch on the * is stuck and does not work.",
  ],
};
const PRODUCTS = {
  train: ["lamp", "kettle", "printer", "radio", "toaster", "camera", "fan", "drill"],
  val: ["blender", "heater", "speaker", "scanner", "clock", "monitor", "mixer", "projector"],
};

/** The starter's tasks as JSON Lines: every message about every product. */
export function starterTasks(split: "train" | "val"): string {
  const tasks = PRODUCTS[split].flatMap((product) =>
    Object.entries(MESSAGES).flatMap(([team, messages]) => {
      const own = split === "val" ? messages.slice(-2) : messages.slice(0, -2);
      return own.map((message) => ({ message: message.replace("*", product), team }));
    }),
  );
  return tasks.map((task) => `${JSON.stringify(task)}\n`).join("");
}
