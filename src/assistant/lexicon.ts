/** The words by which a reply is checked. Digits are checked in any language; these cover English and Russian. */

function anyWord(...stems: string[]): string {
  return `(?<!\\p{L})(?:${stems.join("|")})(?!\\p{L})`;
}

function pattern(source: string): RegExp {
  return new RegExp(source, "u");
}

/** What a count can be a count of. */
const NOUN = `(?:${anyWord(
  "tasks?|to-?dos?|items?|reminders?|entries",
  "задач\\p{L}*|задани\\p{L}+|дел|пункт\\p{L}*|напоминани\\p{L}+|штук\\p{L}*",
  "завдан\\p{L}*|aufgaben?|tâches?|tareas?|tarefas?|compiti",
)}|任务|タスク)`;

export const MENTIONS_TASKS = pattern(NOUN);

/** By value, from zero. */
const NUMBER_WORDS = [
  "no|zero|n[o'’]t have any|нет|ноль|ни одной|никаких",
  "one|single|один|одна|одну|одной|единственн\\p{L}+",
  "two|both|couple|два|две|двух|обе|пар[ау]",
  "three|три|трех",
  "four|четыре|четырех",
  "five|пят[ьи]",
  "six|шест[ьи]",
  "seven|сем[ьи]",
  "eight|восемь|восьми",
  "nine|девят[ьи]",
  "ten|десят[ьи]",
  "eleven|одиннадцат[ьи]",
  "twelve|dozen|двенадцат[ьи]",
  "thirteen|тринадцат[ьи]",
  "fourteen|четырнадцат[ьи]",
  "fifteen|пятнадцат[ьи]",
  "sixteen|шестнадцат[ьи]",
  "seventeen|семнадцат[ьи]",
  "eighteen|восемнадцат[ьи]",
  "nineteen|девятнадцат[ьи]",
];
const LARGER =
  "(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundreds?|двадцат[ьи]|тридцат[ьи]|сорока?|\\p{L}+десят|девяносто|сто";

/** "No" and "one" are mostly not counts, so they are taken for one only beside the noun. */
function spelledCount(words: string, value: number): RegExp {
  const word = `(?:${words})(?!\\p{L})`;
  if (value > 1) return pattern(anyWord(words));
  const before = value === 0 ? `(?:${anyWord(words)}|n['’]t have any)` : anyWord(words);
  return pattern(`${before}(?: \\p{L}+){0,2} ${NOUN}|${NOUN}:?(?: \\p{L}+){0,3} ${word}(?! \\p{L})`);
}

const SPELLED_COUNTS = NUMBER_WORDS.map(spelledCount);
const SPELLED_LARGE = pattern(anyWord(LARGER));

/** The counts that `text` spells out. One too large to read is NaN, which equals no total. */
export function spelledCounts(text: string): number[] {
  const small = SPELLED_COUNTS.flatMap((count, value) => (count.test(text) ? [value] : []));
  return SPELLED_LARGE.test(text) ? [...small, Number.NaN] : small;
}

/** An id with its mark: "#12", "№ 12", "id: 12", "task 12". */
export const MARKED_ID = new RegExp(`(?:[#№]|${anyWord("id|task|задач[аеу]")}:?) ?#?(\\d+)`, "gu");

export const COUNTED = pattern(`\\p{Nd}(?: \\p{L}+){0,2} ${NOUN}`);

/** Words that say that something was done. */
export const CLAIMS = {
  created: pattern(
    anyWord(
      "created|added|saved|scheduled",
      "(?:созда|записа)(?:л[аи]?|н[аоы]?)|(?:добав|сохран)(?:ил[аи]?|л?ен[аоы]?)",
    ),
  ),
  updated: pattern(
    anyWord(
      "marked|updated|changed|closed|reopened",
      "(?:отме[тч]|обновл?|измен)(?:ил[аи]?|ен[аоы]?)|закры(?:л[аи]?|т[аоы]?)",
    ),
  ),
  deleted: pattern(
    anyWord("deleted|removed|erased|cleared", "(?:удал|очи(?:ст|щ))(?:ил[аи]?|ен[аоы]?)|убра(?:л[аи]?|н[аоы]?)"),
  ),
};

export const STATUS_CLAIMS = {
  completed: pattern(anyWord("completed?|finished|(?:as|is|now) done", "(?:выполн|заверш)(?:ил[аи]?|ен\\p{L}*)")),
  cancelled: pattern(anyWord("cancell?ed", "отмен(?:ил[аи]?|ен\\p{L}*)")),
};

export const SAYS_DONE = pattern(`^\\P{L}*${anyWord("done|all set|готово|сделано")}`);

/** The speaker as the one who acted, or the user as the one who has things. */
export const PERSONAL = pattern(`${anyWord("i|i['’]ve|it|я|она|ее")}|^\\P{L}*\\p{L}+(?:ed|ла?|но?|на)(?!\\p{L})`);
export const POSSESSION = pattern(
  `${anyWord("you have|you['’]ve got|у тебя|у вас|your list is|список пуст")}|${anyWord("your|твои|ваши")}(?: \\p{L}+)? ${NOUN}(?::| are)`,
);
