// The groups of like texts in the catch-all. A large one is a class that the question lacks.

import { call, latestOnly } from "../api.js";
import { $, button, element, fill } from "../dom.js";
import { renderFailure } from "../failures.js";
import { say } from "../strings.js";
import { classesOf } from "./answers.js";
import { sampleOf } from "./lessons.js";
import { answersOf, hashOf, notify, project } from "./project.js";
import { isClassification, labelsIn, schemaOf } from "./questions.js";
import { runner } from "./runner.js";
import { toggleFilter } from "./shares.js";
import { proposeClass } from "./task-step.js";

const MOST_TEXTS = 1000;
const MOST_OTHERS = 500;
const GROUPS_SHOWN = 5;
const WORDS_SHOWN = 3;
const PAUSE_MS = 1000;

// {question, key} of the last request, with the `groups` or the `failure` of the last reply.
let found = {};
const nextRequest = latestOnly();
let timer;

async function findGroups(question, texts, others) {
  const signal = nextRequest();
  const body = { schema: schemaOf(question), texts, examples: others, priority: 2 };
  const { json, failure } = await call("v1/groups", body, signal).catch((failure) => ({ failure }));
  if (signal.aborted || found.question !== question) return;
  const named = ({ rows, words }) => ({ words, texts: rows.map((row) => texts[row]) });
  Object.assign(found, { groups: json?.groups.map(named), failure, grouped: texts.length });
  notify(true);
}

function renderGroup(question, { words, texts }) {
  const shown = words.slice(0, WORDS_SHOWN);
  const title = shown.join(" · ") || texts[0].slice(0, 12);
  return element(
    "li",
    "",
    element(
      "div",
      "row",
      button("link words", () => toggleFilter({ title, texts: new Set(texts) }), title),
      element("small", "", say("groupSize", texts.length)),
      button("pill add", () => proposeClass(question, shown), say("makeClass")),
    ),
    element("p", "hint", texts[0].slice(0, 100)),
  );
}

export function showGroups(question) {
  const entries = isClassification(question) ? labelsIn(question) : [];
  const catchAlls = entries.filter(({ label }) => label.catch_all).map(({ path }) => path);
  // What a lone class, or a yes, leaves over is no forgotten class.
  const applies = entries.length - catchAlls.length > 1 && (catchAlls.length || question.multi);
  $("groups").hidden = !applies || !runner.learns;
  if ($("groups").hidden) return;

  const [left, others] = [[], []];
  for (const text of project.shuffled) {
    const classes = classesOf(question, text);
    if (classes) (classes.every((path) => catchAlls.includes(path)) ? left : others).push(text);
  }
  if (found.question !== question) found = { question };
  const texts = sampleOf(left, MOST_TEXTS);
  const key = hashOf(texts.join("\n"));
  if (!runner.controller && answersOf(question).size && key !== found.key) {
    found.key = key;
    clearTimeout(timer);
    timer = setTimeout(findGroups, PAUSE_MS, question, texts, sampleOf(others, MOST_OTHERS));
  }

  const { groups, failure, grouped } = found;
  const note = !groups ? "groupsWait" : groups.length ? "" : "noGroups";
  const name = catchAlls.length === 1 ? catchAlls[0] : say("classifyNone");
  fill(
    $("groups"),
    element("h2", "caption", say("groups", name)),
    failure ? element("div", "error", renderFailure(failure)) : element("p", "hint", note && say(note)),
    element("ul", "groups", groups?.slice(0, GROUPS_SHOWN).map((one) => renderGroup(question, one))),
    groups?.length && texts.length < left.length && element("p", "hint", say("groupSample", grouped)),
  );
}
