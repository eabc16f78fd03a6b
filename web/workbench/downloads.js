// What the work leaves the browser as: a workbook, examples, and a file of named tasks.

import { call } from "../api.js";
import { $, button, element, fill, save } from "../dom.js";
import { say } from "../strings.js";
import { classesOf, reviewOf, reviewedTexts, spansOf } from "./answers.js";
import { lessonOf } from "./lessons.js";
import { answersOf, hasText, project, report } from "./project.js";
import { isClassification, schemaOf } from "./questions.js";
import { progress, runner } from "./runner.js";
import { formOf } from "./table.js";

const jsonLines = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`);

function namedTasks(withExamples) {
  const entry = (question) => {
    const examples = withExamples ? lessonOf(question).examples : [];
    return [question.name, { schema: schemaOf(question), ...(examples.length && { examples }) }];
  };
  return { tasks: Object.fromEntries(project.setup.questions.map(entry)) };
}

function answersFor(row) {
  const [tasks, corrections] = [[], []];
  for (const question of row.error ? [] : project.setup.questions) {
    const { name } = question;
    const reviewed = reviewOf(question, row.text);
    let { results, error } = hasText(row) ? (answersOf(question).get(row.text) ?? {}) : { results: [] };
    if (!isClassification(question)) results = spansOf(question, row.text) ?? results;
    else if (reviewed) corrections.push([name, classesOf(question, row.text)]);
    if (results) tasks.push([name, { results }]);
    else if (error) tasks.push([name, { error }]);
  }
  return {
    line: row.line,
    tasks: Object.fromEntries(tasks),
    corrections: Object.fromEntries(corrections),
  };
}

async function workbook() {
  const { file, table, setup } = project;
  const form = formOf(file, table.options);
  const task = (question) => ({ name: question.name, schema: schemaOf(question) });
  form.set("tasks", JSON.stringify(setup.questions.map(task)));
  form.set("answers", new Blob(jsonLines(table.rows.map(answersFor))));
  return (await call("v1/workbook", form)).blob;
}

// A span names its parent by its place in the list.
function listSpans(results, spans = [], parent = undefined) {
  for (const { type, text, start, end, children = [] } of results) {
    listSpans(children, spans, spans.push({ type, text, start, end, parent }) - 1);
  }
  return spans;
}

const classRow = ({ multi }, text, labels) =>
  multi || !labels.length ? { text, labels } : { text, label: labels[0] };

// A row of spans carries its task, so that `xiyi finetune` needs only the file.
function exampleOf(question, text) {
  if (!isClassification(question)) {
    return { text, spans: listSpans(spansOf(question, text)), schema: schemaOf(question) };
  }
  return classRow(question, text, classesOf(question, text));
}

// With the rows that balance the corrections, without which those would teach badly.
function examples(question) {
  const reviewed = reviewedTexts(question).map((text) => exampleOf(question, text));
  const added = lessonOf(question).examples.filter((row) => row.model_labelled);
  const balance = ({ text, labels }) => ({ ...classRow(question, text, labels), model_labelled: true });
  return new Blob(jsonLines([...reviewed, ...added.map(balance)]));
}

function offer(name, title, about, make) {
  const item = button("download", download, element("strong", "", title), element("small", "", about));
  async function download() {
    item.setAttribute("aria-busy", (item.disabled = true));
    try {
      save(await make(), name);
    } catch (failure) {
      report(failure);
    }
    $("downloads").open = false;
  }
  return item;
}

function showDownloads() {
  const { missing, stale } = progress();
  const stem = project.file.name.replace(/\.[^.]*$/, "");
  const offerExamples = (question) => {
    const count = reviewedTexts(question).length;
    const about = say(`${question.kind}ExamplesAbout`, count);
    const title = say("examplesOf", question.name);
    return count && offer(`${question.name}.jsonl`, title, about, () => examples(question));
  };
  const tasks = () => new Blob([`${JSON.stringify(namedTasks(runner.learns), null, 2)}\n`]);
  fill(
    $("download-list"),
    (missing || stale) && element("p", "hint caution", say(missing ? "someMissing" : "someStale")),
    offer(say("workbookName", stem), say("workbook"), say("workbookAbout"), workbook),
    project.setup.questions.map(offerExamples),
    offer("tasks.json", say("tasksFile"), say("tasksAbout"), tasks),
  );
}

// The list is made as it opens, so that a run cannot change it under the pointer.
$("downloads").firstElementChild.onclick = showDownloads;
document.addEventListener("pointerdown", ({ target }) => {
  if (!$("downloads").contains(target)) $("downloads").open = false;
});
$("downloads").onkeydown = ({ key }) => {
  if (key === "Escape") $("downloads").open = false;
};
