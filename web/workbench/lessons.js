// The examples that a classification learns from.

import { classesOf, endsOf, reviewOf, reviewedTexts } from "./answers.js";
import { answersOf, hashOf, project } from "./project.js";
import { isClassification } from "./questions.js";

const AGREEMENTS_PER_CORRECTION = 3;
const MOST_UNREVIEWED = 1000;
const MOST_SAMPLE_CHARACTERS = 200_000;

// The first of the texts, within what a request should carry.
export function sampleOf(texts, most) {
  let room = MOST_SAMPLE_CHARACTERS;
  return texts.slice(0, most).filter((text) => (room -= text.length) >= 0);
}

export function unaidedAnswer(question, text) {
  const answer = answersOf(question).get(text);
  return answer?.lesson === "" && answer.results ? answer : answer?.unaided;
}

// Rows that the model got wrong teach, by themselves, that it is always wrong. So a few of its own
// answers teach beside them, as they do beside a corrected workbook's: within each class, the surer
// half of a sample. A row that the person has confirmed takes the place of one.
function counterweight(question, reviewed) {
  const spell = (classes) => JSON.stringify([...classes].sort());
  const agrees = (text) => {
    const answer = unaidedAnswer(question, text) ?? answersOf(question).get(text);
    // An answer that is certain may only be the correction itself, given back.
    if (!answer?.results || (answer.lesson && answer.sure === 1)) return false;
    return spell(endsOf(answer.results)) === spell(classesOf(question, text));
  };
  const confirmed = reviewed.filter(agrees).length;
  const wanted = AGREEMENTS_PER_CORRECTION * (reviewed.length - confirmed) - confirmed;
  if (wanted <= 0) return [];

  const untouched = project.shuffled.filter(
    (text) => unaidedAnswer(question, text) && !reviewOf(question, text),
  );
  const byClasses = new Map();
  for (const text of sampleOf(untouched, Math.min(2 * wanted, MOST_UNREVIEWED))) {
    const { results, sure } = unaidedAnswer(question, text);
    const labels = endsOf(results);
    if (!labels.length && !question.multi && question.labels.length > 1) continue;
    if (!byClasses.has(spell(labels))) byClasses.set(spell(labels), []);
    byClasses.get(spell(labels)).push({ text, labels, sure });
  }
  return [...byClasses.values()]
    .flatMap((rows) => rows.sort((a, b) => b.sure - a.sure).slice(0, Math.ceil(rows.length / 2)))
    .map(({ text, labels }) => ({ text, labels, model_labelled: true }));
}

export const NO_LESSON = { examples: [], key: "", fixed: new Set() };

const lessons = new WeakMap();

// {examples, key, fixed}. The `fixed` texts teach with the model's unaided answer, and so keep it.
// Rows without labels join in once all have an answer, since the server has read them by then.
export function lessonOf(question) {
  if (!isClassification(question)) return NO_LESSON;
  // While rows fill in, it changes only each time that their number has doubled.
  const { size } = answersOf(question);
  const complete = size >= project.texts.length;
  const whole = complete && project.setup.unlabelled;
  const state = `${project.revision} ${complete || Math.floor(Math.log2(size))}`;
  if (lessons.get(question)?.state !== state) {
    const reviewed = reviewedTexts(question).sort();
    const added = counterweight(question, reviewed);
    const fixed = new Set(added.map(({ text }) => text));
    const isBare = (text) => !fixed.has(text) && !reviewOf(question, text);
    const examples = [
      ...reviewed.map((text) => ({ text, labels: classesOf(question, text) })),
      ...added,
      ...sampleOf(whole ? project.shuffled.filter(isBare) : [], MOST_UNREVIEWED),
    ];
    const key = examples.length ? `${examples.length} ${hashOf(JSON.stringify(examples))}` : "";
    lessons.set(question, { state, examples, key, fixed });
  }
  return lessons.get(question);
}
