import { invoice } from "./invoice.js";

export function monthlyRun(orders) {
  return orders.filter(({ lines }) => lines.length > 0).map(({ customer, lines }) => invoice(customer, lines));
}
