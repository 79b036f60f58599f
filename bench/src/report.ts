export function quantile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)] ?? Number.NaN;
}

export function median(values: number[]): number {
  return quantile(values, 0.5);
}

/** Prints a Markdown table. Fractions get three figures. */
export function report(title: string, columns: string[], rows: (string | number)[][]): void {
  const cell = (value: string | number): string =>
    value.toLocaleString(
      "en",
      typeof value === "number" && value < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 },
    );
  const lines = [columns, columns.map(() => "---"), ...rows].map((row) => `| ${row.map(cell).join(" | ")} |`);
  console.log(`\n${title}\n\n${lines.join("\n")}`);
}
