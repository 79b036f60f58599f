import { DEFAULTS, REGIONS } from "./data.js";
import { layered } from "./objects.js";

export function termsOf(customer) {
  return layered(DEFAULTS, REGIONS[customer.region], customer.agreed ?? {});
}
