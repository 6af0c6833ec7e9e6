// Writes train.jsonl and val.jsonl, which share no wording, item or order. Run it with `npx jiti generate.ts`.
import { writeFileSync } from "node:fs";
import type { Ticket } from "./agent.js";
import { daysLeft, priceOf, stockOf } from "./shop.js";

/** `#` stands for an order's number or an item. */
const WORDS = {
  train: {
    delivery: [
      "Where is order #?",
      "When will order # arrive?",
      "I am still waiting for my parcel. The order number is #.",
      "Can you track # for me?",
      "How many days until # is delivered?",
      "My package has not come yet, order #.",
      "Has order # been shipped?",
      "Order #: any news on the delivery date?",
      "I need # by the weekend. How far away is it?",
      "Please tell me the status of shipment #.",
    ],
    refund: [
      "I want a refund for order #.",
      "Order # came broken. Please give me my money back.",
      "Can I return #? It is the wrong size.",
      "Please cancel # and pay me back.",
      "The thing in order # does not work, and I do not want it.",
      "I was charged twice for #. Reimburse me.",
      "Refund # please.",
      "I changed my mind about order # and would like my payment returned.",
      "The parcel # arrived damaged, so I expect to be repaid.",
      "I am sending # back. When do I get my money?",
    ],
    stock: [
      "Do you have any # in stock?",
      "How many # are left?",
      "I would like to buy some #. Are they available?",
      "Are # sold out?",
      "Can I still order #?",
      "Please check your stock of #.",
      "Do you sell #?",
      "I am looking for #. Got any?",
      "We need 20 # for a party. Is that possible?",
      "What is your inventory of # today?",
    ],
    items: [
      "lamps",
      "chairs",
      "mugs",
      "towels",
      "socks",
      "candles",
      "pillows",
      "plates",
      "hats",
      "pens",
      "tents",
      "rugs",
    ],
  },
  val: {
    delivery: [
      "Any idea when # gets here?",
      "It has been a week and there is no sign of order #.",
      "Is my purchase # on its way?",
      "Could you look up the arrival time for #?",
    ],
    refund: [
      "Number # was faulty, so credit my card please.",
      "Could you refund my purchase #?",
      "What you sent in # is awful. Money back, now.",
      "I no longer need #, and wish to return it.",
    ],
    stock: [
      "Is there still a supply of # in your shop?",
      "Could I get a few # from you?",
      "Have you run out of #?",
      "Tell me the number of # on your shelves.",
    ],
    items: ["kettles", "gloves", "mirrors", "spoons", "blankets", "boots", "clocks", "baskets"],
  },
};
const TOPICS = ["delivery", "refund", "stock"] as const;

for (const [split, count] of [["train", 360] as const, ["val", 96] as const]) {
  const { items, ...wordings } = WORDS[split];
  const tickets = Array.from({ length: count }, (_, i): Ticket => {
    const [topic, turn] = [TOPICS[i % 3] as (typeof TOPICS)[number], Math.floor(i / 3)];
    const wording = wordings[topic][turn % wordings[topic].length] as string;
    const item = items[Math.floor(turn / wordings[topic].length) % items.length] as string;
    // Training has the even orders, and validation the odd ones.
    const order = 100 + ((i * 277) % 450) * 2 + Number(split === "val");
    const [name, number] = (
      {
        delivery: ["track_order", daysLeft(order)],
        refund: ["refund_order", priceOf(order)],
        stock: ["check_stock", stockOf(item)],
      } as const
    )[topic];
    const input = topic === "stock" ? { item } : { order };
    return {
      message: wording.replace("#", `${Object.values(input)}`),
      call: { name, input },
      resolution: { topic, number },
    };
  });
  writeFileSync(
    new URL(`${split}.jsonl`, import.meta.url),
    tickets.map((ticket) => `${JSON.stringify(ticket)}\n`).join(""),
  );
}
