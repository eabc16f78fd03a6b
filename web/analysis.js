// The tab that analyses one text.

import { Failure, access, address, call, latestOnly } from "./api.js";
import { $, element, fill, valueOf } from "./dom.js";
import { EXAMPLES } from "./examples.js";
import { renderFailure } from "./failures.js";
import {
  questionsIn,
  renderClasses,
  renderProvenance,
  renderSpans,
  renderTask,
} from "./render.js";
import * as snippets from "./snippets.js";
import { say } from "./strings.js";

const CLASSES_SHOWN = 8;
const NEAREST_SHOWN = 3;
const TYPING_PAUSE_MS = 300;

const modes = $("request").elements.mode;

const state = {
  mode: "task",
  drafts: {}, // What was typed in each form of task.
  understood: {}, // {task} or {failure}
  outcome: {}, // {request, reply, choice} or {failure}
};
const nextExplanation = latestOnly();
const nextRun = latestOnly();

// Requests

// As JSON, which reads better in code, unless parsing would change it: keys like "2" are reordered.
function schemaOf(source) {
  try {
    const schema = JSON.parse(source);
    const compact = source.replace(/("(?:[^"\\]|\\.)*")|\s+/g, "$1");
    if (schema && typeof schema === "object" && JSON.stringify(schema) === compact) return schema;
  } catch {
    // The server says what is wrong with it.
  }
  return source;
}

// The file of named tasks may change at any time, so it is never cached.
async function findNamedTask(signal) {
  const wanted = $("named").value;
  const { tasks } = (await call("v1/tasks", undefined, signal)).json;
  const names = tasks.map(({ name }) => name);
  if (String(names) !== String([...$("named").options].map(({ value }) => value))) {
    const options = names.map((name) => new Option(name, name, false, name === wanted));
    $("named").replaceChildren(...options);
  }
  const named = tasks.find(({ name }) => name === (wanted || names[0]));
  if (!named) throw new Failure(tasks.length ? "taskGone" : "noNamed");
  return named;
}

// Gives the task's `fields` for a request, and the `task` that the server makes of them. That of
// several questions has `tasks`, and no `kind`.
async function readTask(signal) {
  if (state.mode === "named") {
    const named = await findNamedTask(signal);
    return { fields: { task: named.name }, task: named.task, named };
  }
  const source = valueOf("task");
  if (!source.trim()) throw new Failure("noTask");
  const fields = { [state.mode]: state.mode === "schema" ? schemaOf(source) : source };
  if (state.mode === "labels" && $("multi").checked) fields.multi = true;
  return { fields, task: (await call("v1/explain", fields, signal)).json };
}

// A newer explanation takes over the display, but only `signal` ends the request.
async function explain(signal) {
  const current = nextExplanation();
  const understood = await readTask(signal ?? current).catch((failure) => ({ failure }));
  if (!current.aborted && !signal?.aborted) {
    state.understood = understood;
    showTask();
  }
  return understood;
}

const widest = (labels) =>
  Math.max(labels.length, ...labels.map(({ children }) => widest(children)));

// A line is `text = class`, or two cells of a spreadsheet. Any other is an unlabelled text.
function readExamples() {
  const lines = valueOf("labelled").split("\n");
  return lines
    .filter((line) => line.trim())
    .map((line) => {
      const cells = line.match(line.includes("\t") ? /^(.*)\t(.*)$/ : /^(.*)[=＝](.*)$/);
      const label = cells?.[2].trim();
      const text = (cells?.[1] ?? line).trim();
      return label ? { text, label } : { text };
    });
}

async function analyze(signal) {
  const text = valueOf("text");
  const threshold = $("threshold").value === "" ? undefined : Number($("threshold").value);
  const rivals = $("rivals").checked;
  if (!text.trim()) throw new Failure("noText");
  const { fields, task, named, failure } = await explain(signal);
  if (failure) throw failure;

  const body = { text, ...fields };
  if (threshold !== undefined) body.threshold = threshold;
  if (task.kind === "extract" && $("today").value) body.today = $("today").value;
  if ($("conversation").checked) body.conversation = true;
  if (body.conversation && valueOf("speaker").trim()) body.speaker = valueOf("speaker").trim();
  if (task.kind === "classify" && rivals) {
    // Any number of a multi-label task's classes may be chosen, so none is cut off.
    body.top = task.multi ? widest(task.labels) : CLASSES_SHOWN;
    if (task.multi || named?.threshold) body.threshold ??= 0;
  }
  const examples = task.kind === "classify" && !named ? readExamples() : [];
  if (examples.length) Object.assign(body, { examples, nearest: NEAREST_SHOWN });
  const path = fields.labels ? "v1/classify" : "v1/extract";
  const reply = await call(path, body, signal);
  const choice = { threshold: threshold ?? named?.threshold, top: named?.top };
  const keyed = access.key !== "";
  return { request: { url: address(path), body, keyed, task, named }, reply, choice };
}

async function run() {
  const signal = nextRun();
  $("answer").setAttribute("aria-busy", "true");
  const outcome = await analyze(signal).catch((failure) => ({ failure }));
  if (signal.aborted) return;
  state.outcome = outcome;
  showOutcome();
  $("answer").setAttribute("aria-busy", "false");
  if (outcome.failure?.status === 401) $("key").focus();
  else $("timing").scrollIntoView({ block: "nearest" }); // On a phone it is below the form.
}

// Display

const heading = (name) => name && element("h3", "question", name);

function showTask() {
  const { task, failure } = state.understood;
  const questions = task ? questionsIn(task) : [];
  fill(
    $("understood"),
    questions.map(([name, one]) => [heading(name), renderTask(one)]),
    failure && element("p", "hint", say(failure.title)),
    failure?.message && element("p", "hint", failure.message),
  );
  $("today-option").hidden = task?.kind !== "extract";
  $("rivals-option").hidden = task?.kind !== "classify";
  $("labelled-option").hidden = task?.kind !== "classify" || state.mode === "named";
}

function renderAnswer(text, answer, task, choice) {
  if (answer.error) return element("p", "hint", answer.error);
  return [
    task.kind === "extract"
      ? renderSpans(text, answer.results, task)
      : renderClasses(answer.results, task, choice),
    renderProvenance(answer),
  ];
}

function showOutcome() {
  const { request, reply, choice, failure } = state.outcome;
  let results = failure ? [] : [element("p", "empty", say("idle"))];
  const times = [];
  if (reply) {
    const { text, tasks } = reply.json;
    results = questionsIn(request.task).map(([name, task]) => [
      heading(name),
      renderAnswer(text, tasks?.[name] ?? reply.json, task, choice),
    ]);
    if (reply.server !== null) times.push(say("server", reply.server.toFixed(1)));
    times.push(say("roundTrip", reply.roundTrip.toFixed(0)));
  }
  fill($("results"), results);
  fill($("error"), renderFailure(failure));
  $("timing").textContent = times.join(" · ");
  showCode();
}

function showCode() {
  const { request, reply } = state.outcome;
  $("call").hidden = !request;
  if (!request) return;
  const format = $("formats").querySelector(":checked").value;
  $("code").textContent =
    format === "reply" ? JSON.stringify(reply.json, null, 2) : snippets[format](request);
  $("copy").textContent = say("copy");
}

function showHint() {
  $("hint").textContent = say(`${state.mode}Hint`);
}

function setMode(mode) {
  state.drafts[state.mode] = $("task").value;
  modes.value = state.mode = mode;
  $("task").value = state.drafts[mode] ?? "";
  $("task").placeholder = EXAMPLES.find((example) => example.mode === mode)?.task ?? "";
  $("task").classList.toggle("code", mode === "schema");
  $("task").hidden = mode === "named";
  $("named").hidden = mode !== "named";
  $("multi-option").hidden = mode !== "labels";
  showHint();
}

function showSpeaker() {
  $("speaker-option").hidden = !$("conversation").checked;
}

function useExample({ text, mode, task, multi = false, conversation = false, today = "" }) {
  setMode(mode);
  $("text").value = text;
  $("task").value = task;
  $("multi").checked = multi;
  $("threshold").value = "";
  $("labelled").value = "";
  $("today").value = today;
  $("conversation").checked = conversation;
  $("speaker").value = "";
  showSpeaker();
}

async function copy() {
  let copied = true;
  try {
    await navigator.clipboard.writeText($("code").textContent);
  } catch {
    // Plain HTTP has no Clipboard API, except on localhost.
    getSelection().selectAllChildren($("code"));
    copied = document.execCommand("copy");
  }
  $("copy").textContent = say(copied ? "copied" : "selected");
}

// Controls

for (const example of EXAMPLES) {
  const button = element("button");
  button.type = "button";
  button.dataset.say = example.name;
  button.addEventListener("click", () => {
    useExample(example);
    run();
  });
  $("examples").append(button);
}

$("request").addEventListener("submit", (event) => {
  event.preventDefault();
  run();
});

let typing;
$("task").addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(() => explain(), TYPING_PAUSE_MS);
});
$("modes").addEventListener("change", () => {
  setMode(modes.value);
  explain();
});
$("named").addEventListener("change", () => explain());
$("multi").addEventListener("change", () => explain());
$("conversation").addEventListener("change", showSpeaker);

$("formats").addEventListener("change", showCode);
$("copy").addEventListener("click", copy);
$("copy").addEventListener("blur", () => ($("copy").textContent = say("copy")));

useExample(EXAMPLES[0]);

export const analysisTab = {
  open: () => explain(),
  retry: run,
  show() {
    showHint();
    showTask();
    showOutcome();
  },
};
