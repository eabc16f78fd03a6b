// What the model and the person have said of a text.
//
// An answer is {results, sure, chances, lesson} or {error, lesson}. `results` are as the server
// gives them by default, and `lesson` names the examples with which they were made. One that
// was made with examples keeps as `unaided` the answer that was made with none, if there was one.
//
// A correction has `labels`, the ids of its classes. Or it has `spans`, which are results with a
// label's id in place of its name, the ids that were `asked`, and whether the model `agreed`. It is
// `sampled` if it was made in a spot check.

import { answersOf, correctionsOf } from "./project.js";
import { areIndependent, isClassification, labelsIn } from "./questions.js";

const RUNNERS_UP = 3;
const LEAST_CHANCE = 0.01;

// What to ask of /v1/extract, so that it also gives the classes that were not chosen.
export function optionsFor(question) {
  if (!isClassification(question)) return {};
  const top = question.multi ? labelsIn(question).length : RUNNERS_UP;
  return { top, threshold: 0, keep_readings: true };
}

// The classes that the server would have given by default, and how sure it is of its weakest choice.
function choose(question, results, labels) {
  const independent = areIndependent(question, labels);
  const chosen = [];
  let sure = 1;
  for (const { type, confidence, children = [] } of independent ? results : results.slice(0, 1)) {
    if (independent && confidence < 0.5) {
      sure = Math.min(sure, 1 - confidence);
      continue;
    }
    const below = choose(question, children, labels.find(({ name }) => name === type).children);
    chosen.push({ type, confidence, ...(below.results.length && { children: below.results }) });
    sure = Math.min(sure, confidence * below.sure);
  }
  return { results: chosen, sure };
}

const chancesIn = (results, prefix = "", above = 1) =>
  results
    .filter(({ confidence }) => above * confidence >= LEAST_CHANCE)
    .flatMap(({ type, confidence, children = [] }) => [
      [prefix + type, above * confidence],
      ...chancesIn(children, `${prefix}${type}>`, above * confidence),
    ]);

export const flatten = (results) =>
  results.flatMap((result) => [result, ...flatten(result.children ?? [])]);

// From a row of /v1/extract. Where no span is found, nothing tells how sure the model is.
export function answerOf(question, { results, error }, lesson) {
  if (error) return { error, lesson };
  if (isClassification(question)) {
    return { ...choose(question, results, question.labels), chances: chancesIn(results), lesson };
  }
  const least = (sure, { confidence }) => Math.min(sure ?? 1, confidence);
  return { results, sure: flatten(results).reduce(least, undefined), lesson };
}

// The whole path of each class that has no chosen subclass.
export const endsOf = (results, prefix = "") =>
  results.flatMap(({ type, children }) =>
    children ? endsOf(children, `${prefix}${type}>`) : [prefix + type],
  );

// Results with their labels' ids, and the reverse. Spans of a label that has gone are left out.
function relabel(spans, labels, from, to) {
  const [own, other] = [from, to].map((key) => (key === "type" ? "name" : "id"));
  return spans.flatMap(({ [from]: key, children = [], ...span }) => {
    const label = labels.find((one) => one[own] === key);
    if (!label) return [];
    return { ...span, [to]: label[other], children: relabel(children, label.children, from, to) };
  });
}

export const spansWithIds = (question, spans) => relabel(spans, question.labels, "type", "label");

const pathsByQuestion = new WeakMap();

function pathsOf(question) {
  if (!pathsByQuestion.has(question)) {
    const pairs = labelsIn(question).map(({ label, path }) => [label.id, path]);
    pathsByQuestion.set(question, new Map(pairs));
  }
  return pathsByQuestion.get(question);
}

// After a question is edited, a correction may name a class that has gone, or say nothing of a new
// label of spans. The row then needs another look.
function fits(question, { labels, asked }) {
  const paths = pathsOf(question);
  if (!isClassification(question)) return [...paths.keys()].every((id) => asked.includes(id));
  const counts = labels.length === 1 || (labels.length === 0 && question.labels.length === 1);
  return labels.every((id) => paths.has(id)) && (question.multi || counts);
}

export function reviewOf(question, text) {
  const correction = correctionsOf(question).get(text);
  return correction && fits(question, correction) ? correction : undefined;
}

export const reviewedTexts = (question) =>
  [...correctionsOf(question).keys()].filter((text) => reviewOf(question, text));

// The person's classes, or else the model's, as whole paths. Undefined if there are neither.
export function classesOf(question, text) {
  const review = reviewOf(question, text);
  if (review) return review.labels.map((id) => pathsOf(question).get(id));
  const results = answersOf(question).get(text)?.results;
  return results && endsOf(results);
}

// The same for spans, as results.
export function spansOf(question, text) {
  const correction = correctionsOf(question).get(text);
  const results = answersOf(question).get(text)?.results;
  if (!correction) return results;
  const isNew = ({ label }) => !correction.asked.includes(label);
  const spans = [...correction.spans, ...spansWithIds(question, results ?? []).filter(isNew)];
  return relabel(spans, question.labels, "label", "type");
}

// What a text counts under: its classes, or the labels of its top-level spans.
export function keysOf(question, text) {
  if (isClassification(question)) return classesOf(question, text);
  const spans = spansOf(question, text);
  return spans && [...new Set(spans.map(({ type }) => type))];
}

// Orders texts from the least sure. Those without a confidence come last.
export function byDoubt(question, items, textOf = (text) => text) {
  const answers = answersOf(question);
  const sureness = (answer) => (answer ? (answer.sure ?? 2) : 3);
  return items
    .map((item) => ({ item, sure: sureness(answers.get(textOf(item))) }))
    .sort((a, b) => a.sure - b.sure)
    .map(({ item }) => item);
}
