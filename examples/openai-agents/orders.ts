export interface Task {
  message: string;
  order: number;
}

const CITIES = ["Oslo", "Lisbon", "Dublin", "Vienna", "Madrid", "Prague", "Athens"];

/** Stands in for a courier's database. */
export const cityOf = (order: number) => CITIES[order % CITIES.length] ?? "";

/** Messages that name two orders, and ask after one. */
export function tasks(): Task[] {
  return Array.from({ length: 160 }, (_, index) => {
    const [order, other] = [100 + ((index * 37) % 900), 101 + ((index * 73) % 899)];
    const messages = [
      `Order ${other} came today, but where is order ${order}?`,
      `Where is order ${order}? I already have order ${other}.`,
      `I cancelled order ${other}. Please find order ${order}.`,
      `Please find order ${order}, not order ${other}.`,
    ];
    return { message: messages[index % messages.length] ?? "", order };
  });
}
