// The translation tab's files, which go to the server one after another.

import { Failure, call } from "./api.js";
import { $, button, element, fill, iconButton, save, set, setOptions } from "./dom.js";
import { renderFailure } from "./failures.js";
import { isChinese, knows, say } from "./strings.js";

const ENCODINGS = [
  ["gb18030", "GB 18030 (GBK)"],
  ["big5", "Big5"],
  ["shift_jis", "Shift JIS"],
  ["euc-kr", "EUC-KR"],
  ["windows-1252", "Windows-1252"],
  ["windows-1251", "Windows-1251"],
  ["utf-16le", "UTF-16 LE"],
  ["utf-16be", "UTF-16 BE"],
];
const MOST_NOTES = 200;

// Each is {file, node, state, encoding}, with `settings` once it has been started. The state is
// ready, queued, running, stopped, failed or done. Only one that is done has a `result`, which
// comes with a `failure` if it is incomplete.
let entries = [];
let working = false;

const isUnderWay = ({ state }) => state === "queued" || state === "running";

function decode(base64) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes;
}

// It has no type that a browser would show, since a translated page must not run as one of ours.
function resultOf({ content, ...report }) {
  return { ...report, blob: new Blob([decode(content)], { type: "application/octet-stream" }) };
}

// A translated template is a catalogue.
const nameOf = ({ file, result }) =>
  file.name.replace(/\.pot$/i, ".po").replace(/(\.[^.]*)?$/, (extension) => `_${result.target}${extension}`);

// The server's message may begin with the file's name, which says nothing of the cause.
function titleOf({ title, message, status }, name) {
  const cause = message.startsWith(name) ? message.slice(name.length) : message;
  if (status === 413) return "largeDocument";
  if (status !== 400) return title;
  if (cause.includes("xiyi would break it")) return "otherFormat";
  if (cause.includes("--encoding")) return "otherEncoding";
  return cause === message ? "badRequest" : "brokenFile";
}

async function send(entry, signal) {
  const { file, settings, encoding } = entry;
  // fetch would report a folder, or a file that has changed, as a dead server.
  await file.slice(0, 1).arrayBuffer().catch(() => Promise.reject(new Failure("unreadableFile")));
  const form = new FormData();
  form.set("file", file);
  // A part's own name has its quotes escaped.
  const fields = { ...settings, encoding, name: file.name, stream: true };
  for (const [name, value] of Object.entries(fields)) form.set(name, value);
  const onEvent = ({ done, total }) => total && showProgress(entry, { done, total });
  return (await call("v1/translate/file", form, signal, onEvent)).json;
}

async function run(entry) {
  const { signal } = (entry.controller = new AbortController());
  change(entry, "running");
  let answer, failure;
  try {
    answer = await send(entry, signal);
  } catch (caught) {
    failure = Object.assign(caught, { title: titleOf(caught, entry.file.name) });
    answer = failure.answer;
    delete failure.answer;
  }
  if (signal.aborted) return;
  change(entry, answer ? "done" : "failed", { failure, result: answer && resultOf(answer) });
  if (failure?.status === 401) $("key").focus();
}

async function start(chosen, settings) {
  for (const entry of chosen) change(entry, "queued", { settings: settings ?? entry.settings });
  if (working) return;
  working = true;
  try {
    for (let next; (next = entries.find(({ state }) => state === "queued")); ) await run(next);
  } finally {
    working = false;
  }
}

function stop(entry) {
  entry.controller?.abort();
  change(entry, "stopped");
}

function remove(entry) {
  entries = entries.filter((other) => other !== entry);
  entry.node.remove();
  showTotals();
}

function change(entry, state, details = {}) {
  Object.assign(entry, { state, progress: undefined, result: undefined, failure: undefined }, details);
  showEntry(entry);
  showTotals();
}

// The row is not drawn again, which would lose a click on its button.
function showProgress(entry, progress) {
  if (entry.state !== "running") return;
  entry.progress = progress;
  set(entry.node.querySelector("progress"), { max: progress.total, value: progress.done });
  entry.node.querySelector(".state").textContent = say("passagesDone", progress.done, progress.total);
}

function renderNote({ kind, message, place }) {
  const line = /^line (\d+)$/.exec(place)?.[1];
  const where = line ? say("line", line) : place === "the start" ? say("fileStart") : place;
  // The server words its notes in English.
  const meaning = isChinese() && knows(`note_${kind}`) && say(`note_${kind}`);
  const words = meaning ? [meaning, element("p", "hint", message)] : message;
  return element("li", "", element("strong", "", where), " ", words);
}

function renderRemarks({ notes, warnings }) {
  const renderWarning = (text) => element("li", "", element("strong", "", say("fileWarning")), " ", text);
  const more = notes.length - MOST_NOTES;
  const list = element("ul", "notes", notes.slice(0, MOST_NOTES).map(renderNote));
  if (more > 0) list.append(element("li", "hint", say("more", more)));
  return [
    element("ul", "notes warnings", warnings.map(renderWarning)),
    notes.length && element("details", "", element("summary", "", say("noteCount", notes.length)), list),
  ];
}

// It stays after a choice, since a wrong encoding may give no error.
function renderEncoding(entry) {
  const doubted = entry.result?.warnings.some((warning) => warning.includes("--encoding"));
  const offered = entry.encoding || doubted || entry.failure?.title === "otherEncoding";
  if (!offered || isUnderWay(entry)) return false;
  const select = element("select");
  setOptions(select, [["", "UTF-8"], ...ENCODINGS], entry.encoding);
  select.onchange = () => start([Object.assign(entry, { encoding: select.value })]);
  return element("label", "option", say("encoding"), select);
}

function showEntry(entry) {
  const { file, state, result, failure, progress } = entry;
  const status = result ? say("fileDone", result.passages, result.target) : say(`file_${state}`);
  entry.node.dataset.state = state;
  fill(
    entry.node,
    element(
      "div",
      "row",
      element("div", "about", element("bdi", "", file.name), element("small", "state", status)),
      state === "running" && set(element("progress"), { "aria-label": file.name }),
      result && button("save", () => save(result.blob, nameOf(entry)), say("download")),
      isUnderWay(entry)
        ? button("stop", () => stop(entry), say("stop"))
        : iconButton("cross", say("remove"), () => remove(entry)),
    ),
    failure && set(element("div", "error", renderFailure(failure)), { role: "alert" }),
    renderEncoding(entry),
    result && renderRemarks(result),
  );
  if (progress) showProgress(entry, progress);
}

function showTotals() {
  const done = entries.filter(({ result }) => result).length;
  $("files-idle").hidden = entries.length > 0;
  $("files-count").textContent = entries.length ? say("filesDone", done, entries.length) : "";
  $("stop-files").hidden = !entries.some(isUnderWay);
}

export function addFiles(files) {
  const added = [...files].map((file) => ({ file, node: element("li"), state: "ready", encoding: "" }));
  for (const entry of added) {
    entries.push(entry);
    $("file-list").append(entry.node);
    showEntry(entry);
  }
  showTotals();
  return added;
}

// A result is never replaced, so a finished file gets another row for new settings.
function addAgain(settings) {
  const hasThem = (entry) => JSON.stringify(entry.settings) === JSON.stringify(settings);
  const finished = entries.filter(({ result }) => result);
  const encodings = new Map(finished.map(({ file, encoding }) => [file, encoding]));
  for (const entry of entries) if (hasThem(entry) || !entry.result) encodings.delete(entry.file);
  const added = addFiles(encodings.keys());
  for (const entry of added) entry.encoding = encodings.get(entry.file);
  return added;
}

// Starts the files that have no result. Unless some were just added, the others go again too if
// the settings have changed.
export function translateFiles(settings) {
  if (!entries.length) throw new Failure("noFiles");
  const unfinished = entries.filter((entry) => !entry.result && !isUnderWay(entry));
  const areNew = unfinished.some(({ state }) => state === "ready");
  start(areNew ? unfinished : [...unfinished, ...addAgain(settings)], settings);
}

export const retryFilesWithKey = () => start(entries.filter(({ failure }) => failure?.status === 401));

export function showFiles() {
  entries.forEach(showEntry);
  showTotals();
}

$("stop-files").onclick = () => entries.filter(isUnderWay).forEach(stop);
