// The translation tab.

import { Failure, call, latestOnly } from "./api.js";
import { $, element, valueOf } from "./dom.js";
import { renderFailure } from "./failures.js";
import { isChinese, say } from "./strings.js";

const state = {
  languages: [],
  outcome: {}, // {text, answer, firstText, roundTrip} so far, and perhaps a {failure}
};
const nextRun = latestOnly();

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

function readRequest() {
  const text = valueOf("source-text");
  if (!text.trim()) throw new Failure("noText");
  return {
    text,
    source: $("from").value,
    target: $("to").value,
    markup: $("markups").querySelector(":checked").value,
    glossary: readGlossary(),
    context: valueOf("context"),
    stream: true,
  };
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
  $("translation-idle").hidden = text !== undefined || failure !== undefined;
  $("translated").textContent = text ?? "";
  $("notes").replaceChildren(...(answer ? renderNotes(answer) : []));
}

async function loadLanguages(signal) {
  if (state.languages.length) return;
  state.languages = (await call("v1/languages", undefined, signal)).json.languages;
  showLanguages();
}

async function translate(signal) {
  await loadLanguages(signal);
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

const run = () => attempt(translate);
$("translation-request").addEventListener("submit", (event) => {
  event.preventDefault();
  run();
});

export const translationTab = {
  retry: run,
  open: () => state.languages.length || attempt(loadLanguages),
  show() {
    showLanguages();
    showOutcome();
  },
};
