import type { Signal } from "@preact/signals";
import type { TargetedEvent, VNode } from "preact";
import type { Input } from "../api/types.ts";
import { asText } from "../ui/format.ts";

type Typed = Record<string, string>;

/** The `input` of a request. Values go as text, which the server converts to each input's type. */
export function inputFrom(inputs: Record<string, Input>, typed: Typed): Typed {
  return Object.fromEntries(Object.entries(typed).filter(([name, text]) => Object.hasOwn(inputs, name) && text.trim()));
}

export function CardInputs({ inputs, typed }: { inputs: Record<string, Input>; typed: Signal<Typed> }): VNode {
  return (
    <>
      {Object.entries(inputs).map(([name, input]) => {
        const choices = input.enum ?? (input.type === "boolean" ? [true, false] : undefined);
        const fallback = input.default === undefined ? "" : asText(input.default);
        const control = {
          value: typed.value[name] ?? "",
          required: input.required && !fallback,
          onInput: ({ currentTarget }: TargetedEvent<HTMLSelectElement | HTMLTextAreaElement>): void => {
            typed.value = { ...typed.value, [name]: currentTarget.value };
          },
        };
        return (
          <label key={name} class="field" for={`input-${name}`}>
            <span>
              {name} {!control.required && <small>optional</small>}
            </span>
            {choices ? (
              <select id={`input-${name}`} {...control}>
                <option value="">{fallback && `Default: ${fallback}`}</option>
                {choices.map(asText).map((choice) => (
                  <option key={choice}>{choice}</option>
                ))}
              </select>
            ) : (
              <textarea
                id={`input-${name}`}
                placeholder={fallback || (input.type === "string" ? "" : `A value of type ${input.type}`)}
                {...control}
              />
            )}
            <small>{input.description}</small>
          </label>
        );
      })}
    </>
  );
}
