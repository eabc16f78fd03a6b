// Questions as a tree that can be edited. It changes them in place, and then calls `changed`.

import { button, element, fill, iconButton, set, setOptions, wellFormed } from "../dom.js";
import { say } from "../strings.js";
import { hueOf } from "./chips.js";
import { addLabel, isClassification, newQuestion, promote } from "./questions.js";

const CATCH_ALL_NAME = /^(其[他它]|others?)$/i;

export function showTree(container, questions, changed, focusedId) {
  // Typing needs no redraw, and any other edit does.
  function edit(change) {
    const focused = change();
    changed();
    showTree(container, questions, changed, focused?.id);
  }

  function field(className, owner, key, hint, typed) {
    const oninput = ({ target }) => {
      owner[key] = wellFormed(target.value).trim();
      typed?.(target);
      changed();
    };
    const properties = { value: owner[key], placeholder: hint, "aria-label": hint, oninput };
    return set(element("input", className), { type: "text", ...properties });
  }

  function setCatchAll(siblings, label, on) {
    for (const sibling of siblings) delete sibling.catch_all;
    if (on) label.catch_all = true;
    return label;
  }

  // `above` is [parent, its siblings], unless the label is at the top.
  function renderLabel(question, siblings, label, above) {
    const classes = isClassification(question);
    const catchAll = button(
      "pill",
      () => edit(() => setCatchAll(siblings, label, !label.catch_all)),
      say("catchAllShort"),
    );
    set(catchAll, { title: say("catchAllHint"), "aria-pressed": Boolean(label.catch_all) });

    // The server works out again from the new wording what form a value has.
    const reworded = () => label.pattern || label.words || delete label.type;
    const name = field("label-name", label, "name", say("labelName"), () => {
      reworded();
      if (!classes || !CATCH_ALL_NAME.test(label.name)) return;
      if (siblings.some((other) => other.catch_all)) return;
      label.catch_all = true;
      catchAll.setAttribute("aria-pressed", true);
    });
    name.dataset.id = label.id;
    name.onkeydown = ({ key, isComposing }) => {
      if (key === "Enter" && !isComposing) edit(() => addLabel(siblings));
    };

    const row = element(
      "div",
      "label-row",
      name,
      field("label-note", label, "description", say(`${question.kind}Note`), reworded),
      classes && catchAll,
      above && iconButton("outdent", say("promote"), () => edit(() => promote(label, ...above))),
      iconButton("branch", say(`${question.kind}Child`), () => edit(() => addLabel(label.children))),
      iconButton("cross", say("remove"), () =>
        edit(() => void siblings.splice(siblings.indexOf(label), 1)),
      ),
    );
    set(row, { "--hue": hueOf(question, label) });
    const { children } = label;
    return element("li", "", row, children.length && renderLabels(question, children, [label, siblings]));
  }

  const renderLabels = (question, labels, above) =>
    element("ul", "", labels.map((label) => renderLabel(question, labels, label, above)));

  function renderKind(question) {
    if (!isClassification(question)) return element("small", "", say("extract"));
    const select = set(element("select"), { "aria-label": say("multi") });
    const kinds = ["chooseOne", "chooseAny"];
    setOptions(select, kinds.map((kind) => [kind, say(kind)]), kinds[Number(question.multi)]);
    select.onchange = () => {
      question.multi = select.value === "chooseAny";
      changed();
    };
    return select;
  }

  const renderQuestion = (question) =>
    element(
      "section",
      "",
      element(
        "div",
        "row",
        field("question-name", question, "name", say("questionName")),
        renderKind(question),
        iconButton("cross", say("removeQuestion"), () =>
          edit(() => void questions.splice(questions.indexOf(question), 1)),
        ),
      ),
      renderLabels(question, question.labels),
      button("quiet add", () => edit(() => addLabel(question.labels)), say(`${question.kind}Add`)),
    );

  function addQuestion(kind) {
    questions.push(newQuestion(kind, questions));
    return questions.at(-1).labels[0];
  }

  const adder = (kind) =>
    button("add", () => edit(() => addQuestion(kind)), say(`${kind}Question`));
  fill(
    container,
    questions.map(renderQuestion),
    element("div", "row", adder("classify"), adder("extract")),
  );
  if (focusedId) container.querySelector(`[data-id="${focusedId}"]`)?.focus();
}
