import { sumBy } from "./objects.js";
import { termsOf } from "./terms.js";

const share = (cents, percent) => Math.round((cents * percent) / 100);

export function invoice(customer, lines) {
  const { tax, discount, payment } = termsOf(customer);
  const gross = sumBy(lines, (line) => line.cents * line.quantity);
  const net = discount && gross >= discount.from ? gross - share(gross, discount.percent) : gross;
  const vat = tax.exempt ? 0 : share(net, tax.percent);
  return { customer: customer.name, net, vat, total: net + vat, dueInDays: payment.days };
}
