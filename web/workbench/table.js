// Has the server read the user's file.

import { Failure, call } from "../api.js";

// The file, and how to read it, as /v1/rows and /v1/workbook take them.
export function formOf(file, { columns, sheet, encoding }) {
  const form = new FormData();
  form.set("file", new Blob([file.bytes]));
  form.set("name", file.name);
  if (columns.length) form.set("column", columns.join(","));
  if (sheet) form.set("sheet", sheet);
  if (encoding) form.set("encoding", encoding);
  return form;
}

export const isWorkbook = ({ name }) => /\.xls[xm]$/i.test(name);

// Chinese Excel saves CSV as GB 18030. A byte-order mark overrules this guess on the server.
function guessEncoding(file) {
  const SAMPLE_BYTES = 1 << 20;
  if (isWorkbook(file)) return "";
  const sample = file.bytes.slice(0, SAMPLE_BYTES);
  const faults = (encoding) =>
    new TextDecoder(encoding).decode(sample, { stream: true }).split("\ufffd").length;
  return faults("gb18030") < faults("utf-8") ? "gb18030" : "";
}

// The one with most words in it. Digits count for nothing, since ids and dates are long too.
function guessColumn({ columns, preview }) {
  const letters = (place) => preview.map((cells) => cells[place]).join("").match(/\p{L}/gu);
  const counts = columns.map((_, place) => letters(place)?.length ?? 0);
  return columns[counts.indexOf(Math.max(...counts))];
}

// Without columns in `options`, it takes those of `earlier` if the file has them, and else guesses.
export async function readTable(file, options, earlier, signal) {
  const { json } = await call("v1/rows", formOf(file, options), signal);
  if (!json.rows.length) throw new Failure("noRows");
  if (options.columns.length || !json.columns.length) return { ...json, options };
  const known = earlier.length && earlier.every((name) => json.columns.includes(name));
  return readTable(file, { ...options, columns: known ? earlier : [guessColumn(json)] }, [], signal);
}

// A copy, so that the rows stay as they were read if the file on the disk changes.
export async function loadFile(source) {
  const file = { name: source.name, bytes: await source.arrayBuffer() };
  return { file, options: { columns: [], sheet: "", encoding: guessEncoding(file) } };
}
