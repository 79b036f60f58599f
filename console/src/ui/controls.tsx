import type { ComponentChildren, VNode } from "preact";

interface SwitchProps {
  on: boolean;
  onChange(on: boolean): void;
}

export function AutoContinue({ on, onChange }: SwitchProps): VNode {
  return (
    <button
      type="button"
      role="switch"
      class="switch"
      aria-checked={on}
      aria-keyshortcuts="a"
      title="The server runs step after step, and stops whenever it needs you"
      onClick={() => onChange(!on)}
    >
      Auto-continue
    </button>
  );
}

interface ChoiceProps {
  label: string;
  value: string;
  onChange(value: string): void;
  children: ComponentChildren;
}

export function Choice({ label, value, onChange, children }: ChoiceProps): VNode {
  return (
    <label class="field">
      {label}
      <select aria-label={label} value={value} onChange={({ currentTarget }) => onChange(currentTarget.value)}>
        {children}
      </select>
    </label>
  );
}

interface LineProps extends Omit<ChoiceProps, "children"> {
  placeholder?: string;
}

export function Line({ label, value, placeholder, onChange }: LineProps): VNode {
  return (
    <label class="field">
      {label}
      <input value={value} placeholder={placeholder} onInput={({ currentTarget }) => onChange(currentTarget.value)} />
    </label>
  );
}
