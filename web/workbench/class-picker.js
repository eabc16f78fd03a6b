// Chooses a row's classes. Like the marker of spans it gives {node, press(digit), correction()}.

import { button, element, fill, set } from "../dom.js";
import { say } from "../strings.js";
import { classesOf } from "./answers.js";
import { meter, paint, percent, spelt } from "./chips.js";
import { answersOf } from "./project.js";
import { areIndependent, labelsIn } from "./questions.js";

const DIGITS = 9;
const MOST_SHOWN = 50;

// `save(correction, done)` keeps a correction, and with `done` goes on to the next row.
export function classPicker(question, text, save) {
  const entries = labelsIn(question);
  const chosen = classesOf(question, text);
  const chances = new Map(answersOf(question).get(text)?.chances);
  const chanceOf = ({ path }) => chances.get(path) ?? 0;
  const toggles = areIndependent(question, question.labels);
  const correctionOf = (paths) => ({
    labels: entries.filter(({ path }) => paths.includes(path)).map(({ label }) => label.id),
  });

  // A few classes keep their digits from row to row. Of many, the likeliest get them.
  const choices = entries.filter(
    ({ label }) => !label.children.length || areIndependent(question, label.children),
  );
  const isChosen = ({ path }) => Boolean(chosen?.includes(path));
  const many = choices.length > DIGITS;
  if (many) choices.sort((a, b) => isChosen(b) - isChosen(a) || chanceOf(b) - chanceOf(a));

  function pick(entry) {
    const { path } = entry;
    if (!toggles) return save(correctionOf([path]), true);
    const related = (other) => `${path}>`.startsWith(`${other}>`) || other.startsWith(`${path}>`);
    const kept = question.multi ? (chosen ?? []).filter((other) => !related(other)) : [];
    return save(correctionOf(isChosen(entry) ? kept : [...kept, path]), false);
  }

  function renderChoice(entry, place) {
    const choice = button(
      "choice",
      () => pick(entry),
      element("kbd", "", place < DIGITS && String(place + 1)),
      element("span", "name", spelt(question, entry.path)),
      meter(chanceOf(entry)),
      element("span", "number", chances.has(entry.path) && percent(chanceOf(entry))),
    );
    return paint(set(choice, { "aria-pressed": isChosen(entry) }), question, entry.path);
  }

  const list = element("div", "choices");
  let shown;
  function showChoices(words) {
    shown = choices.filter(({ path }) => path.toLowerCase().includes(words)).slice(0, MOST_SHOWN);
    fill(list, shown.map(renderChoice));
  }
  showChoices("");

  const finder = set(element("input", "finder"), {
    type: "search",
    placeholder: say("findClass"),
    "aria-label": say("findClass"),
    oninput: () => showChoices(finder.value.trim().toLowerCase()),
    onkeydown: ({ key, isComposing }) => {
      if (key === "Enter" && !isComposing && shown.length) pick(shown[0]);
    },
  });

  return {
    node: [element("p", "passage", text), many && finder, list],
    press: (digit) => shown[digit - 1] && pick(shown[digit - 1]),
    correction: () => chosen && (chosen.length || toggles) && correctionOf(chosen),
  };
}
