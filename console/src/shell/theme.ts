import { stored } from "../ui/state/stored.ts";

const theme = stored<"system" | "light" | "dark">("theme", "system");

export function applyTheme(): void {
  theme.subscribe((chosen) => {
    document.documentElement.dataset.theme = chosen;
  });
}

/** Leaves the system's theme for the other one, or goes back to following the system. */
export function switchTheme(): void {
  const other = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  theme.value = theme.value === other ? "system" : other;
}
