// The page's state, and what its controls do.

import { Failure, address, call, latestOnly } from "./api.js";
import { EXAMPLES } from "./examples.js";
import {
  element,
  renderClasses,
  renderFailure,
  renderProvenance,
  renderSpans,
  renderTask,
} from "./render.js";
import * as snippets from "./snippets.js";
import { isChinese, say } from "./strings.js";
import { translationTab } from "./translation.js";

const CLASSES_SHOWN = 8;
const NEAREST_SHOWN = 3;
const TYPING_PAUSE_MS = 300;

const $ = (id) => document.getElementById(id);
const root = document.documentElement;
const modes = $("request").elements.mode;

const state = {
  mode: "task",
  drafts: {}, // What was typed in each form of task.
  key: "",
  understood: {}, // {task} or {failure}
  outcome: {}, // {call, reply, choice} or {failure}
};
const nextExplanation = latestOnly();
const nextRun = latestOnly();
const translation = translationTab(ask);
const translating = () => location.hash === "#translate";

// Browsers that block storage throw on any use of it.
function preference(name, value) {
  try {
    if (value) localStorage.setItem(`xiyi.${name}`, value);
    return localStorage.getItem(`xiyi.${name}`);
  } catch {
    return null;
  }
}

// Requests

async function ask(path, body, signal, onEvent) {
  try {
    return await call(path, { body, key: state.key, signal, onEvent });
  } catch (failure) {
    if (failure.status === 401) $("key-form").hidden = false;
    throw failure;
  }
}

// Half of a surrogate pair has no UTF-8.
const valueOf = (id) => $(id).value.replace(/\p{Surrogate}/gu, "\ufffd");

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
  const { tasks } = (await ask("v1/tasks", undefined, signal)).json;
  const names = tasks.map(({ name }) => name);
  if (String(names) !== String([...$("named").options].map(({ value }) => value))) {
    const options = names.map((name) => new Option(name, name, false, name === wanted));
    $("named").replaceChildren(...options);
  }
  const named = tasks.find(({ name }) => name === (wanted || names[0]));
  if (!named) throw new Failure(tasks.length ? "taskGone" : "noNamed");
  return named;
}

// Gives the task's `fields` for a request, and the `task` that the server makes of them.
async function readTask(signal) {
  if (state.mode === "named") {
    const named = await findNamedTask(signal);
    return { fields: { task: named.name }, task: named.task, named };
  }
  const source = valueOf("task");
  if (!source.trim()) throw new Failure("noTask");
  const fields = { [state.mode]: state.mode === "schema" ? schemaOf(source) : source };
  if (state.mode === "labels" && $("multi").checked) fields.multi = true;
  return { fields, task: (await ask("v1/explain", fields, signal)).json };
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
  const reply = await ask(path, body, signal);
  const choice = { threshold: threshold ?? named?.threshold, top: named?.top };
  const keyed = state.key !== "";
  return { call: { url: address(path), body, keyed, task, named }, reply, choice };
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

function showTask() {
  const { task, failure } = state.understood;
  const note = failure && element("p", "hint", failure.message || say(failure.title));
  $("understood").replaceChildren(...(task ? renderTask(task) : [note ?? ""]));
  $("today-option").hidden = task?.kind !== "extract";
  $("rivals-option").hidden = task?.kind !== "classify";
  $("labelled-option").hidden = task?.kind !== "classify" || state.mode === "named";
}

function showOutcome() {
  const { call, reply, choice, failure } = state.outcome;
  let results = failure ? [] : [element("p", "empty", say("idle"))];
  const times = [];
  if (reply) {
    results =
      call.task.kind === "extract"
        ? renderSpans(reply.json.text, reply.json.results, call.task)
        : renderClasses(reply.json.results, call.task, choice);
    results = [...results, ...renderProvenance(reply.json)];
    if (reply.server !== null) times.push(say("server", reply.server.toFixed(1)));
    times.push(say("roundTrip", reply.roundTrip.toFixed(0)));
  }
  $("results").replaceChildren(...results);
  $("error").replaceChildren(...(failure ? renderFailure(failure) : []));
  $("timing").textContent = times.join(" · ");
  showCode();
}

function showCode() {
  const { call, reply } = state.outcome;
  $("call").hidden = !call;
  if (!call) return;
  const format = $("formats").querySelector(":checked").value;
  $("code").textContent =
    format === "reply" ? JSON.stringify(reply.json, null, 2) : snippets[format](call);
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

function setTheme(theme) {
  root.dataset.theme = theme;
  $("theme").textContent = say(theme === "dark" ? "light" : "dark");
}

function setLanguage(language) {
  root.lang = language.startsWith("zh") ? "zh-Hans" : "en";
  for (const node of document.querySelectorAll("[data-say]")) {
    node.textContent = say(node.dataset.say);
  }
  for (const node of document.querySelectorAll("[data-name]")) {
    node.setAttribute("aria-label", say(node.dataset.name));
  }
  $("language").lang = isChinese() ? "en" : "zh-Hans";
  $("threshold").placeholder = say("auto");
  $("speaker").placeholder = say("anyone");
  setTheme(root.dataset.theme);
  showHint();
  showTask();
  showOutcome();
  translation.show();
}

function showTab() {
  $("analysis-view").hidden = translating();
  $("translation-view").hidden = !translating();
  $("analysis-tab").setAttribute("aria-current", !translating());
  $("translation-tab").setAttribute("aria-current", translating());
  if (translating()) translation.open();
  else explain();
}

function showSpeaker() {
  $("speaker-option").hidden = !$("conversation").checked;
}

function fill({ text, mode, task, multi = false, conversation = false, today = "" }) {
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
    fill(example);
    run();
  });
  $("examples").append(button);
}

$("request").addEventListener("submit", (event) => {
  event.preventDefault();
  run();
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.isComposing) return;
  event.preventDefault();
  $(translating() ? "run-translation" : "run").click();
});
$("key-form").addEventListener("submit", (event) => {
  event.preventDefault();
  state.key = $("key").value.trim();
  if (translating()) translation.run();
  else run();
});

window.addEventListener("hashchange", showTab);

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
$("language").addEventListener("click", () => {
  setLanguage(isChinese() ? "en" : "zh");
  preference("language", root.lang);
});
$("theme").addEventListener("click", () => {
  setTheme(root.dataset.theme === "dark" ? "light" : "dark");
  preference("theme", root.dataset.theme);
});

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const followSystem = () =>
  setTheme(preference("theme") ?? (systemIsDark.matches ? "dark" : "light"));
systemIsDark.addEventListener("change", followSystem);

followSystem();
setLanguage(preference("language") ?? navigator.language);
fill(EXAMPLES[0]);
showTab();
