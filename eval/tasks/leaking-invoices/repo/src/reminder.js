import { termsOf } from "./terms.js";

export function reminder(customer, total) {
  return `${customer.name} owes ${total + termsOf(customer).payment.lateFee}`;
}
