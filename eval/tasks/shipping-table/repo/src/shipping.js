// A parcel is { kg, litres, remote, value }, and only kg is required. Prices and values are in cents.

export function post(parcel) {
  if (!(parcel.kg > 0)) throw new Error("weight must be positive");
  if (parcel.kg > 20) throw new Error("too heavy for post");
  let price = 400 + Math.ceil(parcel.kg) * 110;
  if (parcel.remote) price += 350;
  if (parcel.value > 5000) price += Math.round(parcel.value / 100);
  return price;
}

export function courier(parcel) {
  if (!(parcel.kg > 0)) throw new Error("weight must be positive");
  const kg = Math.max(parcel.kg, (parcel.litres || 0) / 5);
  if (kg >= 30) throw new Error("too heavy for courier");
  let price = 700 + (Math.ceil(kg * 2) / 2) * 90;
  if (parcel.value > 10000) price += Math.round(parcel.value / 100);
  if (parcel.remote) price = Math.floor(price * 1.25);
  return price;
}

export function freight(parcel) {
  if (parcel.remote) throw new Error("freight does not go there");
  if (!(parcel.kg > 0)) throw new Error("weight must be positive");
  const kg = Math.max(parcel.kg, (parcel.litres || 0) / 4);
  let price = 2500 + Math.ceil(kg) * 35;
  if (price < 3000) price = 3000;
  if (parcel.value > 0) price += Math.ceil(parcel.value / 200);
  return price;
}
