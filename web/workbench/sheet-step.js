// The first step: a file, and the columns that hold its texts.

import { Failure, latestOnly } from "../api.js";
import { $, button, element, fill, onDrop, set, setOptions } from "../dom.js";
import { say } from "../strings.js";
import { changeSetup, hasText, project, report, saveSetup, setTable } from "./project.js";
import { halt } from "./runner.js";
import { sampleFile } from "./sample.js";
import { isWorkbook, loadFile, readTable } from "./table.js";

const ENCODINGS = [
  ["", "UTF-8"],
  ["gb18030", "GB 18030 (GBK)"],
  ["big5", "Big5"],
  ["utf-16le", "UTF-16"],
];
const MOST_NOTES = 50;

const nextReading = latestOnly();

// `sheets` are all the workbook's names, which a reading of one sheet does not give.
async function read(file, options, sheets) {
  const signal = nextReading();
  $("workbench-view").setAttribute("aria-busy", "true");
  try {
    const table = await readTable(file, options, project.table?.options.columns ?? [], signal);
    if (signal.aborted) return;
    halt();
    setTable(file, { ...table, sheets: sheets ?? table.sheets });
  } catch (failure) {
    if (signal.aborted) return;
    report(failure);
  }
  $("workbench-view").setAttribute("aria-busy", "false");
}

export async function openFile(source) {
  // A folder, for one, cannot be read.
  const loaded = await loadFile(source).catch(({ message }) =>
    report(new Failure("notATable", message)),
  );
  if (loaded) await read(loaded.file, loaded.options);
}

const readAgain = (changes) =>
  read(project.file, { ...project.table.options, ...changes }, project.table.sheets);

function toggleColumn(name) {
  const { columns, options } = project.table;
  const isChosen = (one) => (one === name) !== options.columns.includes(one);
  const chosen = columns.filter(isChosen);
  if (chosen.length) readAgain({ columns: chosen });
}

// A click on a cell chooses its column alone, and one on a heading adds or removes its column.
function renderPreview({ columns, preview, options, rows }) {
  const isChosen = (place) => !columns.length || options.columns.includes(columns[place]);
  const cell = (tag, place, content) => element(tag, isChosen(place) ? "chosen" : "", content);
  const heading = (name, place) => {
    const toggle = button("", () => toggleColumn(name), name);
    return cell("th", place, set(toggle, { "aria-pressed": isChosen(place) }));
  };
  const datum = (text, place) =>
    set(cell("td", place, text), {
      onclick: () => columns.length && readAgain({ columns: [columns[place]] }),
    });
  const lines = columns.length ? preview : rows.slice(0, preview.length).map(({ text }) => [text]);
  return element(
    "table",
    "",
    columns.length && element("thead", "", element("tr", "", columns.map(heading))),
    element("tbody", "", lines.map((cells) => element("tr", "", cells.map(datum)))),
  );
}

export const placeOf = ({ sheet, line }) => say("place", line, sheet ? `${sheet} · ` : "");

function showNotes({ rows }) {
  const noted = rows.filter(({ error, warning }) => error || warning);
  const item = (row) => element("li", "", `${placeOf(row)}: ${row.error ?? row.warning}`);
  $("reading-notes").hidden = !noted.length;
  $("reading-notes").firstChild.textContent = say("readingNotes", noted.length);
  fill($("reading-notes").lastChild, noted.slice(0, MOST_NOTES).map(item));
}

export function showSheetStep() {
  const { file, table } = project;
  const { sheets, options, rows } = table;
  $("sheet-option").hidden = sheets.length < 2;
  setOptions($("sheet"), [["", say("allSheets")], ...sheets.map((n) => [n, n])], options.sheet);
  $("encoding-option").hidden = isWorkbook(file);
  setOptions($("encoding"), ENCODINGS, options.encoding);
  const focused = [...$("preview").querySelectorAll("button")].indexOf(document.activeElement);
  fill($("preview"), renderPreview(table));
  $("preview").querySelectorAll("button")[focused]?.focus();
  showNotes(table);

  const usable = rows.filter(hasText).length;
  const rest = rows.length - usable;
  fill(
    $("row-count"),
    element("strong", "", say("rowsReady", usable)),
    rest && element("small", "", ` ${say("rowsSkipped", rest)}`),
  );
  $("to-task").disabled = !usable;
}

$("choose-file").onclick = $("change-file").onclick = () => $("file").click();
$("file").onchange = ({ target }) => {
  if (target.files.length) openFile(target.files[0]);
  target.value = "";
};
$("use-sample").onclick = () => {
  saveSetup({ description: say("sampleTask") });
  openFile(sampleFile(say("sampleName")));
};
$("sheet").onchange = () => readAgain({ sheet: $("sheet").value, columns: [] });
$("encoding").onchange = () => readAgain({ encoding: $("encoding").value, columns: [] });
$("to-task").onclick = () => changeSetup({ step: "task" });

onDrop($("workbench-view"), (files) =>
  files.length === 1 ? openFile(files[0]) : report(new Failure("oneFile")),
);
