// The second step: a description, and the questions that it was read as.

import { Failure, call, latestOnly } from "../api.js";
import { $, button, element, fill, valueOf } from "../dom.js";
import { renderFailure, takeLikeliestReading } from "../failures.js";
import { say } from "../strings.js";
import { reviewedTexts } from "./answers.js";
import { changeSetup, hasText, project, saveSetup, setQuestions } from "./project.js";
import { addLabel, isClassification, questionsOf, schemaOf } from "./questions.js";
import { halt, wake } from "./runner.js";
import { showTree } from "./tree-editor.js";

const IDEAS = ["ideaTopic", "ideaMood", "ideaFields", "ideaActions"];
const TEXTS_SHOWN = 4;

const state = {
  unread: undefined, // Why the description was refused.
  guessed: false, // Whether the tree is that description's likeliest reading.
  unusable: undefined, // Why the questions were refused.
};
const nextRequest = latestOnly();

async function readDescription() {
  const signal = nextRequest();
  const task = valueOf("description");
  let reading, failure;
  $("describe").setAttribute("aria-busy", "true");
  try {
    if (!task.trim()) throw new Failure("noTask");
    reading = (await call("v1/explain", { task }, signal)).json;
  } catch (caught) {
    failure = caught;
    reading = takeLikeliestReading(failure);
  }
  $("describe").setAttribute("aria-busy", "false");
  if (signal.aborted) return;
  Object.assign(state, { unread: failure, guessed: failure && reading, unusable: undefined });
  const { draft, questions } = project.setup;
  const earlier = [...draft, ...questions.filter(({ id }) => !draft.some((q) => q.id === id))];
  changeSetup(reading ? { draft: questionsOf(reading, earlier), lastRead: task } : {});
}

// The corrections that count now, and would not under `questions`.
function countOrphans(questions) {
  const count = (list) => list.reduce((sum, one) => sum + reviewedTexts(one).length, 0);
  return count(project.setup.questions) - count(questions);
}

async function analyse() {
  const signal = nextRequest();
  const questions = structuredClone(project.setup.draft);
  try {
    const names = new Set(questions.map(({ name }) => name));
    if (names.size < questions.length || names.has("")) throw new Failure("questionNames");
    for (const question of questions) {
      await call("v1/explain", { schema: schemaOf(question) }, signal).catch((failure) => {
        failure.message = `${question.name}: ${failure.message}`;
        throw failure;
      });
    }
  } catch (failure) {
    if (!signal.aborted) state.unusable = failure;
    return showControls();
  }
  const orphans = countOrphans(questions);
  if (orphans > 0 && !confirm(say("confirmOrphans", orphans))) return;
  Object.assign(state, { unread: undefined, guessed: false, unusable: undefined });
  halt();
  setQuestions(questions, $("unlabelled").checked);
  wake();
}

function showControls() {
  const { draft, description, lastRead } = project.setup;
  const unread = description.trim() !== "" && description !== lastRead;
  const caution = draft.length && (unread ? "treeBehind" : state.guessed && "treeGuessed");
  $("tree-hint").textContent = say(caution || (draft.length ? "treeHint" : "treeEmpty"));
  $("tree-hint").classList.toggle("caution", Boolean(caution));
  fill($("task-error"), renderFailure(state.unusable));
  $("unlabelled-option").hidden = !draft.some(isClassification);
  $("analyse").textContent = say("analyse", project.table.rows.filter(hasText).length);
  $("analyse").disabled = !draft.length;
  $("read").classList.toggle("primary", unread || !draft.length);
}

function edited() {
  saveSetup({});
  state.unusable = undefined;
  showControls();
}

export function showTaskStep(focusedId) {
  const { draft } = project.setup;
  const texts = project.texts.slice(0, TEXTS_SHOWN);
  fill($("some-texts"), texts.map((text) => element("li", "", text.slice(0, 200))));
  fill($("description-error"), renderFailure(state.unread));
  showTree($("tree"), draft, edited, focusedId);
  showControls();
}

export function enterTaskStep() {
  const { description, draft, unlabelled } = project.setup;
  $("description").value = description;
  $("unlabelled").checked = unlabelled;
  if (!draft.length) $("description").focus();
  if (description && !draft.length) readDescription();
}

// Opens the tree with a new class in `question`, for the user to name.
export function proposeClass(question, words) {
  const draft = structuredClone(project.setup.questions);
  const label = addLabel(draft.find(({ id }) => id === question.id).labels, words[0]);
  label.description = words.slice(1).join(say("comma"));
  changeSetup({ draft, step: "task" });
  showTaskStep(label.id);
  document.activeElement.select?.();
}

for (const idea of IDEAS) {
  const choice = button("", () => {
    $("description").value = say(`${idea}Task`);
    $("description").oninput();
    readDescription();
  });
  choice.dataset.say = idea;
  $("ideas").append(choice);
}
$("description").oninput = () => {
  saveSetup({ description: valueOf("description") });
  showControls();
};
$("describe").onsubmit = (event) => {
  event.preventDefault();
  readDescription();
};
$("analyse").onclick = analyse;
