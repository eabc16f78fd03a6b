// The rows that are listed for review, and the place among them.

import { byDoubt, keysOf, reviewOf } from "./answers.js";
import { currentQuestion, hasText, project } from "./project.js";

export const queue = {
  rows: [],
  at: 0,
  // Once the user has begun, the rows up to the current one stay put while the rest are sorted.
  begun: false,
  search: "",
  filter: undefined, // {title, key} for a class or label, or {title, texts}. A null key is none.
};

const firstRowsByTable = new WeakMap();

// One row stands for all that have its text.
function firstRows() {
  if (!firstRowsByTable.has(project.table)) {
    const rows = project.table.rows.filter(hasText).reverse();
    firstRowsByTable.set(project.table, new Map(rows.map((row) => [row.text, row])));
  }
  return firstRowsByTable.get(project.table);
}

function passes(question, { text }) {
  const { search, filter } = queue;
  if (search && !text.toLowerCase().includes(search)) return false;
  if (!filter) return true;
  if (filter.texts) return filter.texts.has(text);
  const keys = keysOf(question, text);
  return filter.key === null ? keys?.length === 0 : keys?.includes(filter.key);
}

function candidates(question) {
  const { order } = project.setup;
  const wanted = (row) => passes(question, row);
  if (order === "all") return project.table.rows.filter(wanted);
  const rowOfText = firstRows();
  const rows = (order === "random" ? project.shuffled : project.texts)
    .filter((text) => Boolean(reviewOf(question, text)) === (order === "reviewed"))
    .map((text) => rowOfText.get(text))
    .filter(wanted);
  return order === "doubt" ? byDoubt(question, rows, ({ text }) => text) : rows;
}

export function sortQueue() {
  const rows = candidates(currentQuestion());
  if (project.setup.order === "all" && !queue.filter) {
    queue.rows = rows;
    return;
  }
  const passed = new Set(queue.begun ? queue.rows.slice(0, queue.at + 1) : []);
  queue.rows = [...passed, ...rows.filter((row) => !passed.has(row))];
}

export function restartQueue(changes) {
  Object.assign(queue, { rows: [], at: 0, begun: false }, changes);
}

// `at` may be the list's length, which means that it has been gone through.
export function moveTo(index) {
  queue.at = Math.max(0, Math.min(index, queue.rows.length));
  queue.begun = true;
}

export const currentRow = () => queue.rows[queue.at];

// Whether the current row was drawn at random from all those that had not been reviewed.
export const isSpotCheck = () => project.setup.order === "random" && !queue.search && !queue.filter;
