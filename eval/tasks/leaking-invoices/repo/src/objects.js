const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

function assign(target, source) {
  for (const [key, value] of Object.entries(source)) {
    target[key] = isObject(value) && isObject(target[key]) ? assign(target[key], value) : value;
  }
  return target;
}

export function layered(...layers) {
  return layers.reduce(assign, {});
}

export function sumBy(items, amountOf) {
  return items.reduce((sum, item) => sum + amountOf(item), 0);
}
