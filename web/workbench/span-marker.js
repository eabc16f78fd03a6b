// Marks a row's spans with the mouse. It gives what the picker of classes does.

import { button, element, iconButton, set, setOptions } from "../dom.js";
import { highlight } from "../render.js";
import { say } from "../strings.js";
import { flatten, spansOf, spansWithIds } from "./answers.js";
import { chip, paint, percent } from "./chips.js";
import { answersOf } from "./project.js";
import { labelsIn } from "./questions.js";

// {text, start, end} in code points, without spaces at its ends. Undefined if it has no character.
function selectionIn(passage) {
  const selection = getSelection();
  if (!selection.rangeCount || !selection.getRangeAt(0).intersectsNode(passage)) return undefined;
  const range = selection.getRangeAt(0);
  // A drag may begin or end outside the text.
  const offsetOf = (node, offset) => {
    const before = new Range();
    before.selectNodeContents(passage);
    const side = before.comparePoint(node, offset);
    if (side === 0) before.setEnd(node, offset);
    return side < 0 ? 0 : Array.from(before.toString()).length;
  };
  const from = offsetOf(range.startContainer, range.startOffset);
  const to = offsetOf(range.endContainer, range.endOffset);
  const words = Array.from(passage.textContent).slice(from, to).join("");
  const text = words.trim();
  const start = from + words.length - words.trimStart().length;
  return text ? { text, start, end: start + Array.from(text).length } : undefined;
}

const gapBetween = (a, b) => Math.max(a.start - b.end, b.start - a.end);

const outlineOf = (spans = []) =>
  spans.map(({ type, start, end, children }) => [type, start, end, outlineOf(children)]).sort();

export function spanMarker(question, text, save) {
  const entries = labelsIn(question);
  const answered = spansOf(question, text);
  const root = { children: structuredClone(answered ?? []) };

  // The spans that one of this label could belong to.
  const parentsFor = ({ parent }) => (parent ? spansWith(parent) : [root]);
  const spansWith = (entry) =>
    parentsFor(entry).flatMap(({ children = [] }) =>
      children.filter(({ type }) => type === entry.label.name),
    );

  function correction() {
    const model = answersOf(question).get(text)?.results;
    return {
      spans: spansWithIds(question, root.children),
      asked: entries.map(({ label }) => label.id),
      agreed: model && JSON.stringify(outlineOf(model)) === JSON.stringify(outlineOf(root.children)),
    };
  }

  // It replaces the spans of its label that it overlaps, and takes over what belonged to them.
  function attach(span, parent) {
    const overlaps = (other) => other.type === span.type && gapBetween(other, span) < 0;
    const siblings = parent.children ?? [];
    const children = [span, ...siblings.filter(overlaps)].flatMap((one) => one.children ?? []);
    parent.children = [...siblings.filter((other) => !overlaps(other)), { ...span, children }];
    parent.children.sort((a, b) => a.start - b.start);
    save(correction(), false);
  }

  const detach = (span, parent) => parent.children.splice(parent.children.indexOf(span), 1);

  function mark(entry) {
    const place = selectionIn(passage);
    const parents = entry ? parentsFor(entry) : [];
    if (!place) hint.classList.add("caution");
    if (!place || !parents.length) return;
    const [nearest] = parents.sort((a, b) => gapBetween(a, place) - gapBetween(b, place));
    getSelection().removeAllRanges();
    attach({ type: entry.label.name, ...place, confidence: 1 }, nearest);
  }

  function renderMarker(entry, place) {
    const digit = element("kbd", "", place < 9 && String(place + 1));
    const marker = button("marker", () => mark(entry), digit, entry.label.name);
    // Pressing a button would otherwise end the selection.
    marker.onmousedown = (event) => event.preventDefault();
    marker.disabled = !parentsFor(entry).length;
    return paint(marker, question, entry.label.name);
  }

  function renderOwners(span, parent, owners) {
    const select = set(element("select"), { "aria-label": say("belongsTo") });
    setOptions(select, owners.map((owner, i) => [i, owner.text]), owners.indexOf(parent));
    select.onchange = () => {
      detach(span, parent);
      attach(span, owners[select.value]);
    };
    return select;
  }

  function renderSpans(parent, above, depth) {
    return (parent.children ?? []).map((span) => {
      const entry = entries.find((one) => one.parent === above && one.label.name === span.type);
      const owners = parentsFor(entry);
      const remove = () => {
        detach(span, parent);
        save(correction(), false);
      };
      const row = element(
        "li",
        "",
        chip(question, span.type, span.type),
        element("span", "found", span.text),
        owners.length > 1 && renderOwners(span, parent, owners),
        element("small", "", span.confidence < 1 && percent(span.confidence)),
        iconButton("cross", say("remove"), remove),
      );
      return [set(row, { "--depth": depth }), renderSpans(span, entry, depth + 1)];
    });
  }

  const drawn = flatten(root.children).map((span) => ({ ...span, marks: [] }));
  const passage = highlight(text, drawn, (node, type) => paint(node, question, type));
  const hint = element("p", "hint", say("markHint"));
  return {
    node: [
      passage,
      element("div", "markers", entries.map(renderMarker)),
      hint,
      element("ul", "marked", renderSpans(root, undefined, 0)),
    ],
    press: (digit) => mark(entries[digit - 1]),
    correction: () => answered && correction(),
  };
}
