// A question is a task as /v1/explain gives it, with a name. It and each of its labels also have an
// id, by which corrections refer to them, so that renaming loses nothing.

import { questionsIn } from "../render.js";
import { say } from "../strings.js";

export const isClassification = ({ kind }) => kind === "classify";

// Whether each of these siblings is judged by itself, and not against the others.
export const areIndependent = ({ multi }, siblings) => multi || siblings.length === 1;

const newId = () => crypto.getRandomValues(new Uint32Array(2)).join("-");

// A new class is a grade of the same thing as its siblings.
function newLabel(siblings, name = "") {
  const subject = siblings.find((label) => label.subject)?.subject;
  return { id: newId(), name, description: "", children: [], ...(subject && { subject }) };
}

// A catch-all stays last.
export function addLabel(siblings, name) {
  const label = newLabel(siblings, name);
  siblings.splice(siblings.length - (siblings.at(-1)?.catch_all ? 1 : 0), 0, label);
  return label;
}

// Makes a child the next sibling of its parent. It is then another label, to which no earlier
// correction applies.
export function promote(label, parent, parents) {
  parent.children.splice(parent.children.indexOf(label), 1);
  const { catch_all: _, ...promoted } = { ...label, id: newId() };
  parents.splice(parents.indexOf(parent) + 1, 0, promoted);
  return promoted;
}

function freeName(wanted, questions) {
  let name = wanted;
  for (let n = 2; questions.some((other) => other.name === name); ++n) name = `${wanted}${n}`;
  return name;
}

export function newQuestion(kind, questions) {
  const name = freeName(say(`${kind}Name`), questions);
  return { id: newId(), name, kind, multi: false, labels: [newLabel([])] };
}

export function schemaOf({ kind, multi, labels }) {
  const bare = ({ id: _, children, ...label }) => ({ ...label, children: children.map(bare) });
  return { kind, multi, labels: labels.map(bare) };
}

// Every label, each before its children, as {label, parent, path}. A parent is such an entry too.
export function labelsIn({ labels }, parent) {
  return labels.flatMap((label) => {
    const entry = { label, parent, path: parent ? `${parent.path}>${label.name}` : label.name };
    return [entry, ...labelsIn({ labels: label.children }, entry)];
  });
}

function withIds(labels, earlier = []) {
  return labels.map((label) => {
    const same = earlier.find(({ name }) => name === label.name);
    return { ...label, id: same?.id ?? newId(), children: withIds(label.children, same?.children) };
  });
}

// The questions in what /v1/explain gives. Each takes the ids of the earlier question with which it
// shares most, if that is its name or over half of its labels.
export function questionsOf(reading, earlier) {
  const unused = new Set(earlier);
  const questions = [];
  for (const [given, task] of questionsIn(reading)) {
    const shared = ({ labels }) =>
      labels.filter(({ name }) => task.labels.some((label) => label.name === name)).length;
    const likeness = (old) => (old.name === given ? 1 : 0) + shared(old) / old.labels.length;
    const [same] = [...unused]
      .filter((old) => old.kind === task.kind && likeness(old) > 0.5)
      .sort((a, b) => likeness(b) - likeness(a));
    unused.delete(same);
    const name = given || same?.name || task.labels[0].subject || say(`${task.kind}Name`);
    questions.push({
      ...task,
      id: same?.id ?? newId(),
      name: freeName(name, questions),
      labels: withIds(task.labels, same?.labels),
    });
  }
  return questions;
}
