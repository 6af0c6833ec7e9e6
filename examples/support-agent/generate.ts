// Writes train.jsonl and val.jsonl, which share no wording, item or order. Run it with `npx jiti generate.ts`.
import { writeFileSync } from "node:fs";
import type { Ticket } from "./agent.js";
import { daysLeft, priceOf, stockOf } from "./shop.js";

/** `#` stands for an order's number or an item. */
const WORDS = {
  train: {
    delivery: [
      "Can you track order #?",
      "Please track # for me.",
      "I am still waiting for my parcel. Track order #.",
      "Where is order #? I cannot track it.",
      "Help me track my package, number #.",
      "What does the tracking say for order #?",
      "Order # is late. Could you track it?",
      "I would like to track the shipment #.",
      "When will # arrive? The tracking page is empty.",
      "Track # please, I need it by the weekend.",
    ],
    refund: [
      "I want a refund for order #.",
      "Order # came broken. Please refund it.",
      "Can I get a refund on #? It is the wrong size.",
      "Please cancel # and refund me.",
      "The thing in order # does not work, so I need a refund.",
      "I was charged twice for #. Refund one payment.",
      "Refund # please.",
      "I changed my mind about order # and would like it refunded.",
      "The parcel # arrived damaged, so I expect a refund.",
      "I am sending # back. When do I get my refund?",
    ],
    stock: [
      "Do you have any # in stock?",
      "How many # are left in stock?",
      "I would like to buy some #. Are they in stock?",
      "Are # out of stock?",
      "Do you still stock #?",
      "Please check your stock of #.",
      "Is the stock of # low?",
      "I am looking for #. Got any in stock?",
      "We need # for a party. How is your stock?",
      "What is your stock of # today?",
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
      "Any way to track # from here?",
      "It has been a week and there is no sign of #. Kindly track it down.",
      "Is my purchase # on its way? Tracking shows nothing.",
      "Could someone track the box with the number #?",
    ],
    refund: [
      "Number # was faulty, so refund my card.",
      "Could you arrange to have my purchase # refunded?",
      "What you sent in # is awful. A refund, now.",
      "I no longer need #, and a refund would be welcome.",
    ],
    stock: [
      "Is there still a stock of # in your shop?",
      "Could I get a few # from you, if in stock?",
      "Have # come back into stock?",
      "Tell me the stock that you hold of #.",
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
        stock: ["stock_level", stockOf(item)],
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
