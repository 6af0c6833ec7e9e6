export interface Task {
  message: string;
  order: number;
}

const CITIES = ["Oslo", "Lisbon", "Dublin", "Vienna", "Madrid", "Prague", "Athens"];

/** Stands in for a courier's database. */
export const cityOf = (order: number) => CITIES[order % CITIES.length] ?? "";

/** Messages that hold an order's number beside another number. */
export function tasks(): Task[] {
  return Array.from({ length: 160 }, (_, index) => {
    const [order, other] = [100 + ((index * 37) % 900), 2 + (index % 27)];
    const messages = [
      `Where is order ${order}? I have waited ${other} days.`,
      `I bought ${other} cups in order ${order}. Where are they now?`,
      `Please find order ${order}, which goes to flat ${other}.`,
      `I paid ${other} dollars for delivery. Where is order ${order}?`,
    ];
    return { message: messages[index % messages.length] ?? "", order };
  });
}
