// All that the workbench knows. Every change goes through here, and is saved at once.
//
// Answers and corrections are kept by question and text. So equal texts are answered once, and
// corrections outlive a change of file.

import { Failure } from "../api.js";
import { schemaOf } from "./questions.js";
import { EVERYTHING, openStore } from "./store.js";

const freshSetup = () => ({
  step: "sheet",
  description: "",
  lastRead: "", // The description as it was when it was last read.
  draft: [], // The questions as they are being edited.
  questions: [], // Those that the rows are answered for.
  unlabelled: false, // Whether the rows that nobody has reviewed teach too.
  filling: false, // Whether rows without an answer are being run.
  question: 0, // The one under review.
  order: "doubt",
});

export const project = {
  file: undefined, // {name, bytes}
  table: undefined, // What /v1/rows gave, with the `options` that it was given.
  texts: [], // The table's texts that can be analysed, once each.
  shuffled: [], // The same in an order that is as good as random, and never changes.
  setup: freshSetup(),
  failure: undefined, // Of the last thing that was done.
  unsaved: undefined, // Why the browser is not keeping the work.
  revision: 0, // Rises when a change may alter what is taught.
};

let store;
let byQuestion = { answer: new Map(), correction: new Map() };
const listeners = [];

function mapOf(kind, id) {
  if (!byQuestion[kind].has(id)) byQuestion[kind].set(id, new Map());
  return byQuestion[kind].get(id);
}

export const answersOf = ({ id }) => mapOf("answer", id);
export const correctionsOf = ({ id }) => mapOf("correction", id);
export const currentQuestion = () => project.setup.questions[project.setup.question];
export const hasText = ({ text, error }) => !error && text.trim() !== "";

// A listener is told whether the change came from the background, and so is in no hurry.
export const onChange = (listener) => listeners.push(listener);
export const notify = (background = false) => listeners.forEach((one) => one(background));

export function report(failure) {
  project.failure = failure;
  notify();
}

function noteUnsaved(error) {
  project.unsaved = new Failure("unsaved", error?.message);
  notify();
}

const save = (changes) => store?.write(changes).catch(noteUnsaved);

// FNV-1a, and then MurmurHash3's finaliser, without which like texts get like numbers.
export function hashOf(text) {
  let hash = 0x811c9dc5;
  for (let i = 0; i < text.length; ++i) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return (hash ^ (hash >>> 16)) >>> 0;
}

function listTexts() {
  const rows = project.table?.rows ?? [];
  project.texts = [...new Set(rows.filter(hasText).map(({ text }) => text))];
  const hashed = project.texts.map((text) => ({ text, hash: hashOf(text) }));
  project.shuffled = hashed.sort((a, b) => a.hash - b.hash).map(({ text }) => text);
  ++project.revision;
}

export async function restore() {
  try {
    store = await openStore();
    for (const [[kind, id, text], value] of await store.read()) {
      if (kind in byQuestion) mapOf(kind, id).set(text, value);
      else project[kind] = value;
    }
  } catch (error) {
    store = undefined;
    noteUnsaved(error);
  }
  listTexts();
}

// For what is typed, which a redraw would interrupt.
export function saveSetup(changes) {
  save([[["setup"], Object.assign(project.setup, changes)]]);
}

export function changeSetup(changes) {
  saveSetup(changes);
  notify();
}

export function setTable(file, table) {
  const changes = file === project.file ? [] : [[["file"], file]];
  Object.assign(project, { file, table, failure: undefined });
  Object.assign(project.setup, { step: "sheet", filling: false });
  listTexts();
  const kept = new Set(project.texts);
  for (const [id, answers] of byQuestion.answer) {
    const gone = [...answers.keys()].filter((text) => !kept.has(text));
    for (const text of gone) {
      answers.delete(text);
      changes.push([["answer", id, text]]);
    }
  }
  changes.push([["table"], table], [["setup"], project.setup]);
  save(changes);
  notify();
}

// Starts answering these. Answers to a question that has changed are dropped.
export function setQuestions(questions, unlabelled) {
  const keyOf = (question) => question.id + JSON.stringify(schemaOf(question));
  const kept = new Set(questions.map(keyOf));
  const outdated = project.setup.questions.filter((question) => !kept.has(keyOf(question)));
  for (const question of outdated) answersOf(question).clear();
  const question = Math.min(project.setup.question, questions.length - 1);
  Object.assign(project.setup, { questions, question, unlabelled, step: "review", filling: true });
  save([...outdated.map(({ id }) => [["answer", id]]), [["setup"], project.setup]]);
  ++project.revision;
  report(undefined);
}

// `answers` has [text, answer].
export function addAnswers(question, answers) {
  for (const [text, answer] of answers) answersOf(question).set(text, answer);
  save(answers.map(([text, answer]) => [["answer", question.id, text], answer]));
  notify(true);
}

// Without a correction, the text is unreviewed again.
export function setCorrection(question, text, correction) {
  if (correction) correctionsOf(question).set(text, correction);
  else correctionsOf(question).delete(text);
  save([[["correction", question.id, text], correction]]);
  ++project.revision;
  notify();
}

export function forget() {
  byQuestion = { answer: new Map(), correction: new Map() };
  Object.assign(project, { file: undefined, table: undefined, setup: freshSetup() });
  listTexts();
  save([[EVERYTHING]]);
  report(undefined);
}

// Another window has taken the work over, so this one must write no more.
export function yieldStore() {
  store = undefined;
}
