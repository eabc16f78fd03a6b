// The third step: the rows, their answers, and the run's progress.

import { $, button, element, fill, set } from "../dom.js";
import { say } from "../strings.js";
import { showAccuracy } from "./accuracy.js";
import { classesOf, flatten, reviewOf, reviewedTexts, spansOf } from "./answers.js";
import { chip, percent } from "./chips.js";
import { clearRow, confirmRow, pressDigit, showEditor, step, undo } from "./editor.js";
import { showGroups } from "./groups.js";
import { answersOf, changeSetup, currentQuestion, hasText, notify, project } from "./project.js";
import { isClassification } from "./questions.js";
import { moveTo, queue, restartQueue, sortQueue } from "./queue.js";
import { progress, resume, runner, stop } from "./runner.js";
import { showShares, toggleFilter } from "./shares.js";
import { virtualList } from "./virtual-list.js";

// The workbook tints the same answers.
const DOUBTFUL_BELOW = 0.7;
const CHARACTERS_LISTED = 80;
const CHIPS_LISTED = 4;
const PAGE_ROWS = 10;

const focusRows = () => $("rows").focus({ preventScroll: true });

function renderChips(question, text) {
  const classes = isClassification(question);
  const found = classes ? classesOf(question, text) : spansOf(question, text);
  if (!found) return element("span", "pending");
  if (!found.length) return element("small", "", say(`${question.kind}None`));
  return (classes ? found : flatten(found))
    .slice(0, CHIPS_LISTED)
    .map((one) => (classes ? chip(question, one) : chip(question, one.type, one.text)));
}

function renderItem(index) {
  const [question, row] = [currentQuestion(), queue.rows[index]];
  if (!question || !row) return [];
  const answer = answersOf(question).get(row.text);
  let chips = element("small", "", say(row.error || answer?.error ? "rowFailed" : "rowEmpty"));
  if (hasText(row) && !answer?.error) chips = renderChips(question, row.text);
  const sure = answer?.sure;
  const mark = reviewOf(question, row.text)
    ? set(element("span", "icon tick"), { role: "img", "aria-label": say("reviewed") })
    : element("span", sure < DOUBTFUL_BELOW ? "sure doubtful" : "sure", sure && percent(sure));
  return [
    element("span", "words", row.text.slice(0, CHARACTERS_LISTED)),
    element("span", "chips", chips),
    mark,
  ];
}

let revealed; // The place that the list was last scrolled for.

const list = virtualList($("rows"), renderItem, (index) => {
  moveTo((revealed = index));
  notify();
});

function chooseQuestion(index) {
  const { length } = project.setup.questions;
  restartQueue({ filter: undefined });
  changeSetup({ question: (index + length) % length });
  focusRows();
}

function showQuestions() {
  const tab = (question, index) => {
    const count = reviewedTexts(question).length;
    const badge = count && element("small", "", say("reviewedCount", count));
    const node = button("", () => chooseQuestion(index), question.name, badge);
    return set(node, { "aria-pressed": question === currentQuestion() });
  };
  fill($("questions"), project.setup.questions.map(tab));
}

function timeLeft(answers) {
  const seconds = (answers * runner.msPerAnswer) / 1000;
  if (!(seconds >= 5)) return "";
  return seconds < 90
    ? say("secondsLeft", 5 * Math.round(seconds / 5))
    : say("minutesLeft", Math.round(seconds / 60));
}

function showProgress() {
  const { total, missing, stale } = progress();
  const running = Boolean(runner.controller);
  const filling = missing > 0 && (!running || project.setup.filling);
  const done = filling || !stale ? total - missing : total - missing - stale;
  const rows = project.table.rows.filter(hasText).length;
  const rowsDone = Math.floor((rows * (total - missing)) / total);
  let words = say("finished", rows);
  if (stale) words = say(running ? "updating" : "outdated", stale);
  if (missing && (filling || !stale)) {
    words = running ? say("running", rowsDone, rows) + timeLeft(missing) : say("stopped", rowsDone, rows);
  }
  $("progress-text").textContent = words;
  set($("progress"), { max: total, value: done, hidden: !missing && !stale });
  set($("stop"), { textContent: say(running ? "stop" : "resume"), hidden: !missing && !stale });
  $("review-step").setAttribute("aria-busy", running);
}

function showFilters() {
  const { filter, rows, search } = queue;
  $("orders").querySelector(`[value=${project.setup.order}]`).checked = true;
  if (!search && $("search").value.trim()) $("search").value = "";
  const clear = filter && button("pill removable", () => toggleFilter(undefined), filter.title);
  fill($("filter"), clear);
  $("listed").textContent = say("groupSize", rows.length);
}

// What goes through all the rows is left out `inHaste`, as after a key, unless the list is new.
export function showReviewStep(inHaste) {
  const question = currentQuestion();
  const restarted = !queue.rows.length;
  const whole = restarted || !inHaste;
  if (whole) sortQueue();
  showQuestions();
  showProgress();
  showFilters();
  list.show(queue.rows.length, queue.at);
  if (restarted || revealed !== queue.at) list.reveal(queue.at);
  revealed = queue.at;
  runner.watched = queue.rows.slice(...list.inSight()).map(({ text }) => text);
  showEditor();
  if (whole) for (const show of [showAccuracy, showShares, showGroups]) show(question);
}

export function enterReviewStep() {
  restartQueue({ filter: undefined, search: "" });
  focusRows();
}

const KEYS = {
  Enter: confirmRow,
  ArrowDown: () => step(1),
  ArrowUp: () => step(-1),
  j: () => step(1),
  k: () => step(-1),
  PageDown: () => step(PAGE_ROWS),
  PageUp: () => step(-PAGE_ROWS),
  Home: () => step(-Infinity),
  End: () => step(Infinity),
  ArrowRight: () => chooseQuestion(project.setup.question + 1),
  ArrowLeft: () => chooseQuestion(project.setup.question - 1),
  Backspace: clearRow,
  Delete: clearRow,
  z: undo,
  "/": () => ($("editor").querySelector(".finder") ?? $("search")).focus(),
};

document.addEventListener("keydown", (event) => {
  const { target, ctrlKey, metaKey, altKey, repeat } = event;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (!$("review-step").offsetParent) return;
  if (key === "Escape") return focusRows();
  if (target.closest("input, select, textarea, details") || !target.isConnected) return;
  if (key === "Enter" && target.closest("button, a")) return;
  if (altKey || ((ctrlKey || metaKey) && key !== "z")) return;
  const isDigit = /^[1-9]$/.test(key);
  if (!isDigit && !Object.hasOwn(KEYS, key)) return;
  event.preventDefault();
  // A key that is held down must not pass rows as reviewed.
  if (repeat && (isDigit || key === "Enter")) return;
  if (isDigit) pressDigit(Number(key));
  else KEYS[key]();
});

$("orders").onchange = ({ target }) => {
  restartQueue();
  changeSetup({ order: target.value });
};
// After a click, and not after the arrows with which a keyboard goes through the orders.
$("orders").onclick = ({ detail }) => detail && setTimeout(focusRows);
$("search").oninput = () => {
  restartQueue({ search: $("search").value.trim().toLowerCase() });
  notify();
};
// A row that is being read must not give way to a more doubtful one.
$("editor").onpointerdown = () => (queue.begun = true);
$("stop").onclick = () => {
  (runner.controller ? stop : resume)();
  focusRows();
};
