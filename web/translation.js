// The translation tab.

import { Failure, call, latestOnly } from "./api.js";
import { $, element, onDrop, valueOf } from "./dom.js";
import { renderFailure } from "./failures.js";
import { addFiles, retryFilesWithKey, showFiles, translateFiles } from "./files.js";
import { isChinese, say } from "./strings.js";

const state = {
  languages: [],
  outcome: {}, // {text, answer, firstText, roundTrip} so far, and perhaps a {failure}
  filesFailure: undefined,
};
const nextRun = latestOnly();

const takesFiles = () => $("inputs").querySelector(":checked").value === "files";

function readGlossary() {
  const lines = valueOf("glossary").split("\n");
  return lines
    .filter((line) => line.trim())
    .map((line) => {
      const pair = /^(.+?)\t(.+)$/.exec(line) ?? /^(.+?)[=＝](.+)$/.exec(line);
      if (!pair) throw new Failure("badTerm", line);
      return { source: pair[1].trim(), target: pair[2].trim() };
    });
}

const readSettings = () => ({
  source: $("from").value,
  target: $("to").value,
  glossary: readGlossary(),
  context: valueOf("context"),
});

function readRequest() {
  const text = valueOf("source-text");
  if (!text.trim()) throw new Failure("noText");
  const markup = $("markups").querySelector(":checked").value;
  return { text, ...readSettings(), markup, stream: true };
}

const nameOf = (language) => (isChinese() ? language.chinese_name : language.english_name);

function showLanguages() {
  const options = () => state.languages.map((one) => new Option(nameOf(one), one.code));
  const [from, to] = [$("from").value || "auto", $("to").value || "en"];
  $("from").replaceChildren(new Option(say("detect"), "auto"), ...options());
  $("to").replaceChildren(...options());
  $("from").value = from;
  $("to").value = to;
}

function renderNotes({ text, notes = [] }) {
  const characters = notes.length ? [...text] : [];
  return notes.map(({ message, start, end }) =>
    element("li", "", message, element("q", "hint", characters.slice(start, end).join(""))),
  );
}

function showOutcome() {
  const { text, answer, firstText, roundTrip, failure } = state.outcome;
  const facts = [];
  const source = state.languages.find(({ code }) => code === answer?.source);
  if (source) facts.push(say("translatedFrom", nameOf(source)));
  if (firstText) facts.push(say("firstText", firstText.toFixed(0)));
  if (roundTrip) facts.push(say("roundTrip", roundTrip.toFixed(0)));
  $("translation-timing").textContent = facts.join(" · ");
  $("translation-error").replaceChildren(...renderFailure(failure));
  $("files-error").replaceChildren(...renderFailure(state.filesFailure));
  $("translation-idle").hidden = text !== undefined || failure !== undefined;
  $("translated").textContent = text ?? "";
  $("notes").replaceChildren(...(answer ? renderNotes(answer) : []));
}

async function loadChoices(signal) {
  if (state.languages.length) return;
  const ask = async (name) => (await call(`v1/${name}`, undefined, signal)).json[name];
  const [languages, formats] = await Promise.all([ask("languages"), ask("formats")]);
  const extensions = formats.flatMap((format) => format.extensions);
  $("documents").accept = extensions.join(",");
  $("extensions").textContent = extensions.join(" ");
  state.languages = languages;
  showLanguages();
}

async function startFiles() {
  await loadChoices();
  const settings = readSettings();
  const glossary = JSON.stringify(settings.glossary);
  translateFiles({ ...settings, glossary, bilingual: $("bilingual").checked });
}

async function translate(signal) {
  await loadChoices(signal);
  const body = readRequest();
  const began = performance.now();
  const outcome = (state.outcome = { text: "" });
  showOutcome();
  $("translated").lang = body.target;
  const { roundTrip } = await call("v1/translate", body, signal, (event) => {
    if (event.delta === undefined) return void (outcome.answer = event);
    outcome.firstText ??= performance.now() - began;
    outcome.text += event.delta;
    $("translated").append(event.delta);
  }).catch((failure) => {
    // What has come stays beside the failure.
    const { answer } = failure;
    failure.partial = { text: answer?.translation ?? outcome.text, answer };
    throw failure;
  });
  outcome.roundTrip = roundTrip;
}

async function attempt(work) {
  const signal = nextRun();
  $("translation").setAttribute("aria-busy", "true");
  const failure = await work(signal).catch((caught) => caught);
  if (signal.aborted) return;
  if (failure || state.outcome.failure) state.outcome = { ...failure?.partial, failure };
  showOutcome();
  $("translation").setAttribute("aria-busy", "false");
  if (failure?.status === 401) $("key").focus();
}

// What fails before any file is sent. A text that is being translated goes on meanwhile.
async function attemptFiles(work) {
  state.filesFailure = await work().catch((caught) => caught);
  showOutcome();
  if (state.filesFailure?.status === 401) $("key").focus();
}

function showInput() {
  for (const node of document.querySelectorAll("[data-input]")) {
    node.hidden = (node.dataset.input === "files") !== takesFiles();
  }
}

function takeFiles(files) {
  $("inputs").querySelector("[value=files]").checked = true;
  showInput();
  addFiles(files);
  attemptFiles(loadChoices);
}

const run = () => (takesFiles() ? attemptFiles(startFiles) : attempt(translate));
$("translation-request").addEventListener("submit", (event) => {
  event.preventDefault();
  run();
});
$("inputs").onchange = showInput;
$("choose-documents").onclick = () => $("documents").click();
$("documents").onchange = ({ target }) => {
  takeFiles(target.files);
  target.value = "";
};
onDrop($("translation-view"), takeFiles);

export const translationTab = {
  retry() {
    retryFilesWithKey();
    if (takesFiles()) attemptFiles(loadChoices);
    else attempt(translate);
  },
  open: () => state.languages.length || attempt(loadChoices),
  show() {
    showLanguages();
    showOutcome();
    showFiles();
  },
};
