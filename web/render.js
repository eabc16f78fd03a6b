// Tasks and results as elements.

import { element } from "./dom.js";
import { say } from "./strings.js";

export const HUES = [172, 32, 222, 335, 275, 95, 195, 5, 52, 305];
// More lines than this under one word could not be told apart; the table still has every span.
const MOST_LANES = 5;
const MOST_LABELS = 60;

// Returns a function that gives an element its label's colour.
function painter(task) {
  const hues = new Map();
  const visit = ({ name, children }) => {
    if (!hues.has(name)) hues.set(name, HUES[hues.size % HUES.length]);
    children.forEach(visit);
  };
  task.labels.forEach(visit);
  return (node, name) => {
    node.style.setProperty("--hue", task.kind === "extract" ? (hues.get(name) ?? 0) : HUES[0]);
    return node;
  };
}

// What /v1/explain gives, as [name, task] for each question. A lone one has no name.
export const questionsIn = (reading) =>
  reading.tasks
    ? Object.entries(reading.tasks).map(([name, { schema }]) => [name, schema])
    : [["", reading]];

export function renderTask(task) {
  const paint = painter(task);
  const item = (label) =>
    element(
      "li",
      "",
      paint(element("span", "chip", label.name), label.name),
      label.description && element("small", "", label.description),
      label.type && element("small", "", label.type),
      label.subject && element("small", "", label.subject),
      label.catch_all && element("small", "", say("catchAll")),
      label.children.length > 0 && list(label.children),
    );
  const list = (labels) => {
    const rest = labels.length - MOST_LABELS;
    const more = rest > 0 && element("li", "hint", say("more", rest));
    return element("ul", "labels", labels.slice(0, MOST_LABELS).map(item), more);
  };
  const kind = task.kind === "extract" ? "extract" : task.multi ? "chooseAny" : "chooseOne";
  return [element("p", "kind", say(kind)), list(task.labels)];
}

const flatten = (results, depth = 0) =>
  results.flatMap((result) => [
    { ...result, depth, marks: [] },
    ...flatten(result.children ?? [], depth + 1),
  ]);

// Spans may cross, which elements cannot. So the text is cut wherever a span starts or ends, and
// each piece is underlined once for each span over it, in a lane that the span keeps throughout.
// `paint(node, type)` colours a span's elements, and each span needs an empty list of `marks`.
export function highlight(text, spans, paint) {
  const characters = Array.from(text); // Offsets count code points.
  const waiting = [...spans].sort((a, b) => a.start - b.start || b.end - a.end).reverse();
  const edges = new Set([0, characters.length, ...spans.flatMap((s) => [s.start, s.end])]);
  const cuts = [...edges].sort((a, b) => a - b);
  const passage = element("p", "passage");
  let open = [];
  let lanes = 1;

  for (let i = 0; i + 1 < cuts.length; ++i) {
    const [from, to] = [cuts[i], cuts[i + 1]];
    open = open.filter((span) => span.end > from);
    while (waiting.length && waiting[waiting.length - 1].start <= from) {
      const span = waiting.pop();
      // Several parents may have the same child, which is drawn once.
      const twin = open.find(
        ({ type, start, end }) => type === span.type && start === span.start && end === span.end,
      );
      if (twin) {
        span.marks = twin.marks;
        continue;
      }
      span.lane = 0;
      while (open.some((other) => other.lane === span.lane)) ++span.lane;
      open.push(span);
    }

    let piece = characters.slice(from, to).join("");
    if (open.length) {
      const mark = paint(element("mark", "", piece), open[open.length - 1].type);
      const caption = ({ type, confidence }) => `${type} ${confidence?.toFixed(2) ?? ""}`;
      mark.title = open.map(caption).join("\n");
      for (const span of [...open].reverse()) {
        span.marks.push(mark);
        if (span.end !== to) continue;
        // Drawn from an attribute, so that copying the text leaves the labels behind.
        const tag = paint(element("span", "tag"), span.type);
        tag.dataset.label = span.type;
        mark.append(tag);
      }
      piece = mark;
      for (const span of open.filter(({ lane }) => lane < MOST_LANES)) {
        piece = paint(element("span", "lane", piece), span.type);
        piece.style.setProperty("--lane", span.lane);
        lanes = Math.max(lanes, span.lane + 1);
      }
    }
    passage.append(piece);
  }
  passage.style.setProperty("--lanes", lanes);
  return passage;
}

function bar(confidence) {
  const node = element("span", "bar");
  node.style.setProperty("--share", confidence);
  return [node, element("span", "number", confidence.toFixed(2))];
}

// What a span stands for, and who said it when.
function details({ value, value_end: end, currency, speaker, time }) {
  const joined = (parts, between) => parts.filter((part) => part !== undefined).join(between);
  const meaning = joined([joined([value, end], " ~ "), currency], " ");
  const turn = joined([speaker, time], " ");
  return [meaning && element("small", "value", meaning), turn && element("small", "turn", turn)];
}

export function renderSpans(text, results, task) {
  const paint = painter(task);
  const spans = flatten(results);
  const rows = spans.map((span) => {
    const row = element(
      "li",
      "",
      element("span", "name", element("span", "chip", span.type)),
      element("span", "found", span.text, details(span)),
      element("span", "number range", `${span.start}–${span.end}`),
      bar(span.confidence),
    );
    row.style.setProperty("--depth", span.depth);
    const light = (on) => span.marks.forEach((mark) => mark.classList.toggle("lit", on));
    row.addEventListener("pointerenter", () => light(true));
    row.addEventListener("pointerleave", () => light(false));
    return paint(row, span.type);
  });
  return [
    highlight(text, spans, paint),
    rows.length ? element("ul", "spans", rows) : element("p", "empty", say("noSpans")),
  ];
}

// Marks the classes that the server would have given, had it not been asked for the runners-up.
export function renderClasses(results, task, { threshold, top }) {
  const rows = (siblings, labels, depth, eligible, above) => {
    const eachAlone = task.multi || labels.length === 1;
    const least = threshold ?? (eachAlone ? 0.5 : 0);
    const most = top || (eachAlone ? Infinity : 1);
    return siblings.flatMap(({ type, confidence, children = [] }, rank) => {
      // A threshold judges a subclass by the product of its own and its ancestors' confidences.
      const path = above * confidence;
      const chosen = eligible && rank < most && (threshold == null ? confidence : path) >= least;
      const spoken = chosen && element("span", "unseen", say("chosen"));
      const name = element("span", "name", type, spoken);
      const row = element("li", chosen ? "chosen" : "", name, bar(confidence));
      row.style.setProperty("--depth", depth);
      const subclasses = labels.find((label) => label.name === type)?.children ?? [];
      return [row, ...rows(children, subclasses, depth + 1, chosen, path)];
    });
  };
  const list = element("ul", "classes", rows(results, task.labels, 0, true, 1));
  return list.querySelector(".chosen") ? [list] : [list, element("p", "empty", say("noClass"))];
}

// Who answered, and the examples that are most like the text.
export function renderProvenance({ answered_by: answeredBy, unconfirmed, nearest }) {
  const item = ({ text, labels, similarity }) =>
    element("li", "", `${text} = ${labels.join("；")} `, element("small", "", similarity.toFixed(2)));
  return [
    answeredBy === "example" && element("p", "hint", say("byExample")),
    answeredBy === "upstream" && element("p", "hint", say("byUpstream")),
    unconfirmed && element("p", "hint", say("unconfirmed", unconfirmed)),
    nearest && element("p", "kind", say("nearest")),
    nearest && element("ul", "nearest", nearest.map(item)),
  ].filter(Boolean);
}
