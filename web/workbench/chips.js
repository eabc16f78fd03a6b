// Labels in their colours, which are the same in every part of the workbench.

import { element, set } from "../dom.js";
import { HUES } from "../render.js";
import { isClassification, labelsIn } from "./questions.js";

// A subclass has its class's colour, and every label of spans has its own.
export function hueOf(question, label) {
  const entries = labelsIn(question);
  let entry = entries.find((one) => one.label === label);
  if (!isClassification(question)) return HUES[entries.indexOf(entry) % HUES.length];
  while (entry.parent) entry = entry.parent;
  return HUES[question.labels.indexOf(entry.label) % HUES.length];
}

const looksByQuestion = new WeakMap();

// {hue, title} by key, which is a class's whole path or the name of a label of spans.
function looksOf(question) {
  if (!looksByQuestion.has(question)) {
    const titleOf = ({ label, parent }) => (parent ? `${titleOf(parent)} › ` : "") + label.name;
    const pair = (entry) => {
      const hue = entry.label.catch_all ? undefined : hueOf(question, entry.label);
      const classes = isClassification(question);
      return classes ? [entry.path, { hue, title: titleOf(entry) }] : [entry.label.name, { hue }];
    };
    looksByQuestion.set(question, new Map(labelsIn(question).map(pair).reverse()));
  }
  return looksByQuestion.get(question);
}

export function paint(node, question, key) {
  const hue = looksOf(question).get(key)?.hue;
  node.classList.toggle("plain", hue === undefined);
  return set(node, { "--hue": hue ?? 0 });
}

// A class's name may itself hold ">", so its path is spelt from the labels.
export const spelt = (question, key) => looksOf(question).get(key)?.title ?? key;

export const chip = (question, key, text = spelt(question, key)) =>
  paint(element("span", "chip", text), question, key);

export const meter = (share) => set(element("span", "bar"), { "--share": share });

export const percent = (share) => `${Math.round(100 * share)}%`;
