// Sends the rows through the server, a batch at a time: those without an answer, and those whose
// answer is older than the corrections.

import { call } from "../api.js";
import { answerOf, byDoubt, optionsFor, reviewOf } from "./answers.js";
import { NO_LESSON, lessonOf, sampleOf, unaidedAnswer } from "./lessons.js";
import {
  addAnswers,
  answersOf,
  changeSetup,
  currentQuestion,
  notify,
  project,
  report,
} from "./project.js";
import { schemaOf } from "./questions.js";

// Batches are sized to take about so long, so that a correction soon has its effect.
const BATCH_MS = 600;
const FEWEST_TEXTS = 8;
const MOST_TEXTS = 256;
const BUSY_PAUSE_MS = 1000;
// So many are first answered without examples, since a lesson needs some such answers.
const UNAIDED_TEXTS = 2000;

export const runner = {
  controller: undefined, // Set while it runs.
  watched: [], // The texts on the screen, which are brought up to date first.
  learns: true, // Whether the server's model takes examples.
  msPerAnswer: undefined,
};

const sizes = new WeakMap();

function staleAmong(question, texts) {
  if (!runner.learns) return [];
  const answers = answersOf(question);
  const { key } = lessonOf(question);
  return texts.filter((text) => {
    const answer = answers.get(text);
    return answer && answer.lesson !== key && !reviewOf(question, text);
  });
}

// How many answers there are to be, and how many of them are missing or out of date.
export function progress() {
  const { questions } = project.setup;
  const total = project.texts.length * questions.length;
  const sum = (count) => questions.reduce((all, question) => all + count(question), 0);
  return {
    total,
    missing: total - sum((question) => answersOf(question).size),
    stale: sum((question) => staleAmong(question, project.texts).length),
  };
}

// [question, texts, whether they are new], or undefined if nothing is left to do.
function nextWork() {
  const { questions, filling } = project.setup;
  const current = currentQuestion();
  if (!current) return undefined;
  const watched = staleAmong(current, runner.watched);
  if (watched.length) return [current, watched];

  const [behind] = [...questions].sort((a, b) => answersOf(a).size - answersOf(b).size);
  const missing = filling ? project.texts.filter((text) => !answersOf(behind).has(text)) : [];
  if (missing.length) return [behind, missing, true];

  for (const question of [current, ...questions]) {
    const stale = staleAmong(question, project.texts);
    if (stale.length) return [question, byDoubt(question, stale)];
  }
  return undefined;
}

async function runBatch([question, waiting, isNew], signal) {
  // Texts that the server has read before go far faster than new ones.
  const size = (isNew ? sizes.get(question)?.missing : sizes.get(question)?.stale) ?? FEWEST_TEXTS;
  const sample = sampleOf(waiting, size);
  const texts = sample.length ? sample : [waiting[0]];
  const unaidedFirst = isNew && answersOf(question).size < UNAIDED_TEXTS;
  const { examples, key, fixed } = unaidedFirst ? NO_LESSON : lessonOf(question);
  const body = { texts, schema: schemaOf(question), ...optionsFor(question), priority: 1 };
  if (examples.length && runner.learns) body.examples = examples;
  const { json, roundTrip } = await call("v1/extract", body, signal);
  if (signal.aborted) return;

  const fitting = Math.round((texts.length * BATCH_MS) / roundTrip);
  const next = Math.max(FEWEST_TEXTS, Math.min(fitting, 2 * size, MOST_TEXTS));
  sizes.set(question, { ...sizes.get(question), [isNew ? "missing" : "stale"]: next });
  const pace = roundTrip / texts.length;
  if (isNew) runner.msPerAnswer = 0.9 * (runner.msPerAnswer ?? pace) + 0.1 * pace;
  const entry = (text, i) => {
    const unaided = key ? unaidedAnswer(question, text) : undefined;
    // As an example it comes back certain, though nobody has checked it.
    const answer = fixed.has(text) ? unaided : answerOf(question, json[i], key);
    return [text, { ...answer, lesson: key, unaided }];
  };
  addAnswers(question, texts.map(entry));
}

async function runAll(signal) {
  for (let work; !signal.aborted && (work = nextWork()); ) {
    try {
      await runBatch(work, signal);
    } catch (failure) {
      if (signal.aborted) return;
      if (failure.title === "busy") {
        await new Promise((retry) => setTimeout(retry, BUSY_PAUSE_MS));
        continue;
      }
      report(failure);
      if (failure.title !== "noLearning") return;
      runner.learns = false;
    }
  }
}

// Does whatever is waiting, unless it is at work already.
export async function wake() {
  if (runner.controller) return;
  const controller = (runner.controller = new AbortController());
  notify(true);
  await runAll(controller.signal);
  if (runner.controller === controller) halt();
}

// Drops the batch that is under way. Call it before the table or the questions change.
export function halt() {
  runner.controller?.abort();
  runner.controller = undefined;
  notify(true);
}

export function stop() {
  halt();
  changeSetup({ filling: false });
}

export function resume() {
  project.failure = undefined;
  changeSetup({ filling: true });
  wake();
}
