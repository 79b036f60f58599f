import { echo, marks, promptOf, set, v2, write } from "./cards.ts";

/** Three levels: a loop of ten chapters, each with two parallel steps and a section that needs a second round. */
export const BOOK_CARDS = {
  book: v2(
    [
      write("title", "Title for {{ input.topic }}", { output: "title" }),
      {
        id: "chapters",
        type: "subprocess_loop",
        loop: { count: 10 },
        subprocess_ref: "chapter.yaml",
        inputs: { number: "{{ loop.index }}" },
        output: "chapters",
      },
      { id: "end", type: "complete", output: { title: "{{ variables.title }}", chapters: "{{ variables.chapters }}" } },
    ],
    { inputs: { topic: { type: "string", required: true } }, root_context: { tone: "dry" } },
  ),
  chapter: v2(
    [
      write("facts", "Facts {{ input.number }}", { output: "facts", depends_on: [] }),
      write("quote", "Quote {{ input.number }}", { output: "quote", depends_on: [] }),
      {
        id: "section",
        type: "subprocess",
        depends_on: ["facts", "quote"],
        outputs: { text: "text" },
        subprocess: {
          steps: [
            write("draft", "{{ parent.facts }}+{{ parent.quote }}", {
              output: "draft",
              quality: { evaluator: { type: "llm" } },
            }),
            set("keep", { text: "{{ variables.draft }}" }, { output: "kept" }),
            { id: "end", type: "complete", output: "{{ variables.kept }}" },
          ],
        },
      },
      { id: "end", type: "complete", output: "{{ variables.text }}" },
    ],
    { inputs: { number: { type: "integer", required: true } } },
  ),
};

export const BOOK = { model: "card/book", input: { topic: "tea" } };

/** Decides from the request alone, so that any replay gets the same answer. Chapter 3's first draft falls short. */
export function author(request) {
  const task = request.body.messages[1].content;
  if (request.purpose === "critic")
    return marks({ quality: task.includes("Facts 3") && !task.includes("revised") ? 0.4 : 1 }, ["Too thin"]);
  return task.includes("Too thin") ? { text: `revised ${promptOf(request)}` } : echo(request);
}

export const BOOK_RESULT = {
  title: "[Title for tea]",
  chapters: Array.from({ length: 10 }, (_, n) =>
    n === 3 ? "revised [Facts 3]+[Quote 3]" : `[[Facts ${n}]+[Quote ${n}]]`,
  ),
};
/** The title, four calls for each chapter, and one more round. */
export const BOOK_CALLS = 43;
