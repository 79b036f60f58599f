import { useSignal } from "@preact/signals";
import { Check, CircleHelp, CircleSlash, X } from "lucide-preact";
import type { VNode } from "preact";
import { inert } from "../../../src/lib/showing/inert.ts";
import type { Attempt } from "../api/types.ts";
import { CheckOutput } from "../review/evidence.tsx";
import { underOldTests } from "../review/findings.ts";

type Run = Omit<Attempt["tests"][number], "of">;
/** The number of the attempt that wrote the tests, or else those of the base. */
type Author = number | "old";

const RESULTS = {
  passed: { tone: "good", Icon: Check, label: "pass" },
  failed: { tone: "bad", Icon: X, label: "fail" },
  unfit: { tone: "plain", Icon: CircleSlash, label: "unfit" },
  unknown: { tone: "attention", Icon: CircleHelp, label: "unknown" },
};

/** Each attempt's code against the old tests and the other attempts' new ones. A failure opens to its output. */
export function TestTable({ attempts }: { attempts: Attempt[] }): VNode | null {
  const opened = useSignal<{ number: number; author: Author }>();
  if (!attempts.some(({ evidence }) => evidence)) return null;
  const numbers = new Set(attempts.flatMap(({ tests }) => tests.map(({ of }) => of)));
  const authors: Author[] = ["old", ...attempts.map(({ number }) => number).filter((number) => numbers.has(number))];
  const suspect = attempts.filter(
    ({ number, evidence }) => numbers.has(number) && evidence && underOldTests(evidence) === "failed",
  );
  const open = opened.value;
  const shown = attempts.find(({ number }) => number === open?.number);

  function cell(attempt: Attempt, author: Author): VNode {
    const run = runOf(attempt, author);
    if (!run) return <small>{author === (attempt.same_as ?? attempt.number) ? "its own" : "not run"}</small>;
    const { tone, Icon, label } = RESULTS[run.result];
    const verdict = (
      <span data-tone={tone}>
        <Icon />
        {label}
      </span>
    );
    if (run.output === undefined) return verdict;
    const isOpen = attempt === shown && author === open?.author;
    return (
      <button
        type="button"
        aria-expanded={isOpen}
        onClick={() => {
          opened.value = isOpen ? undefined : { number: attempt.number, author };
        }}
      >
        {verdict}
      </button>
    );
  }

  return (
    <section class="sheet test-table" aria-label="Tests against code">
      <div>
        <table>
          <thead>
            <tr>
              <th scope="col">Code of</th>
              {authors.map((author) => (
                <th key={author} scope="col">
                  {author === "old" ? "Old tests" : `Tests of ${author}`}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {attempts.map((attempt) => (
              <tr key={attempt.id}>
                <th scope="row">Attempt {attempt.number}</th>
                {authors.map((author) => (
                  <td key={author}>{cell(attempt, author)}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {suspect.map(({ number }) => (
        <small key={number}>
          Attempt {number} broke the old tests, so its own do not count against an attempt that kept them.
        </small>
      ))}
      {open && shown && <RunView attempt={shown} author={open.author} />}
    </section>
  );
}

function runOf({ check, evidence, tests }: Attempt, author: Author): Run | undefined {
  if (author !== "old") return tests.find(({ of }) => of === author);
  if (check !== "passed" || !evidence) return undefined;
  const failure = evidence.runs.find((run) => evidence[run.for] === "fail_with_change");
  return { result: underOldTests(evidence), output: failure?.output };
}

function RunView({ attempt, author }: { attempt: Attempt; author: Author }): VNode {
  const { names, output = "" } = runOf(attempt, author) ?? {};
  return (
    <div class="output">
      <p>
        {author === "old" ? "The old tests" : `The tests of attempt ${author}`} on the code of attempt {attempt.number}.
        {names && (
          <>
            {" "}
            They do not count, because they need <code>{inert(names.join(", "))}</code>.
          </>
        )}
      </p>
      <CheckOutput text={output} />
    </div>
  );
}
