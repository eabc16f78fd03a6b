// The row under review, and the keys that act on it.

import { $, button, element, fill } from "../dom.js";
import { kindOf, renderFailure } from "../failures.js";
import { say } from "../strings.js";
import { reviewOf } from "./answers.js";
import { classPicker } from "./class-picker.js";
import {
  answersOf,
  correctionsOf,
  currentQuestion,
  hasText,
  notify,
  setCorrection,
} from "./project.js";
import { isClassification } from "./questions.js";
import { currentRow, isSpotCheck, moveTo, queue } from "./queue.js";
import { wake } from "./runner.js";
import { placeOf } from "./sheet-step.js";
import { spanMarker } from "./span-marker.js";

let control; // The current row's picker or marker.
let drawnFrom = [];
let history = []; // {question, row, before}, for undoing.

function correct(question, row, correction) {
  history.push({ question, row, before: correctionsOf(question).get(row.text) });
  queue.begun = true;
  setCorrection(question, row.text, correction);
  wake();
}

function save(correction, done) {
  const [question, row] = [currentQuestion(), currentRow()];
  const sampled = reviewOf(question, row.text)?.sampled ?? isSpotCheck();
  if (done) moveTo(queue.at + 1);
  correct(question, row, { ...correction, sampled });
  $("rows").focus({ preventScroll: true });
}

export function confirmRow() {
  const correction = control?.correction();
  if (correction) save(correction, true);
}

export function clearRow() {
  const [question, row] = [currentQuestion(), currentRow()];
  if (row && correctionsOf(question).has(row.text)) correct(question, row, undefined);
}

export function undo() {
  if (!history.length) return;
  const { question, row, before } = history.pop();
  if (queue.rows.includes(row)) moveTo(queue.rows.indexOf(row));
  setCorrection(question, row.text, before);
  wake();
}

export function step(rows) {
  moveTo(Math.min(queue.at + rows, queue.rows.length - 1));
  notify();
}

export const pressDigit = (digit) => control?.press(digit);

const keyed = (className, action, key, label) =>
  button(className, action, say(label), element("kbd", "", key));

function renderRow(question, row, answer, review) {
  const error = row.error ?? answer?.error;
  const status = review ? "reviewed" : answer ? "modelsAnswer" : "waiting";
  const confirm = keyed("primary confirm", confirmRow, "Enter", review ? "next" : "confirm");
  confirm.disabled = !control?.correction();
  return [
    element(
      "div",
      "row",
      element("h2", "caption", placeOf(row)),
      control && element("span", `status ${status}`, say(status)),
    ),
    error && element("div", "error", renderFailure({ title: kindOf(error), message: error })),
    element("div", "control", control?.node ?? element("p", "empty", say("noTextHere"))),
    element(
      "div",
      "row actions",
      history.length && keyed("quiet", undo, "Z", "undo"),
      review && keyed("quiet", clearRow, "⌫", "clear"),
      keyed("quiet", () => step(1), "↓", "skip"),
      confirm,
    ),
  ];
}

// It is redrawn only when its row has changed, which would end a selection or a search.
export function showEditor() {
  const [question, row] = [currentQuestion(), currentRow()];
  history = history.filter((entry) => entry.question === question);
  const answer = row && answersOf(question).get(row.text);
  const review = row && reviewOf(question, row.text);
  const from = [question, row, answer, review, !queue.rows.length, document.documentElement.lang];
  if (from.every((part, i) => part === drawnFrom[i])) return;
  const sameRow = row === drawnFrom[1];
  const finding = document.activeElement.matches(".finder") && review === drawnFrom[3];
  if (sameRow && finding) return;
  const scrolled = sameRow ? $("editor").querySelector(".passage")?.scrollTop : 0;
  drawnFrom = from;

  const make = isClassification(question) ? classPicker : spanMarker;
  control = row && hasText(row) ? make(question, row.text, save) : undefined;
  const note = element("p", "empty", say(queue.rows.length ? "listDone" : "listEmpty"));
  fill($("editor"), row ? renderRow(question, row, answer, review) : note);
  $("editor").querySelector(".passage")?.scrollTo(0, scrolled ?? 0);
}
