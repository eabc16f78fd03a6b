// How often the model is right, as far as the reviewed rows tell.

import { call, latestOnly } from "../api.js";
import { $, button, element, fill, set } from "../dom.js";
import { renderFailure } from "../failures.js";
import { say } from "../strings.js";
import { classesOf, reviewOf, reviewedTexts } from "./answers.js";
import { meter, percent } from "./chips.js";
import { lessonOf } from "./lessons.js";
import { changeSetup, notify, project } from "./project.js";
import { isClassification, labelsIn, schemaOf } from "./questions.js";
import { restartQueue } from "./queue.js";

const FEWEST_ROWS = 10;
const CLASSES_NAMED = 4;
const PAUSE_MS = 700;

// By question: the `key` of the examples last sent, and `rows`, which gives {right, unaided} by text.
const estimates = new WeakMap();
const nextRequest = latestOnly();
let timer;

async function crossValidate(question, estimate) {
  const signal = nextRequest();
  const { examples, key } = lessonOf(question);
  try {
    const body = { schema: schemaOf(question), examples, priority: 2 };
    const { json } = await call("v1/accuracy", body, signal);
    const entry = (right, i) => [examples[i].text, { right, unaided: json.right_unaided[i] }];
    Object.assign(estimate, { key, rows: new Map(json.right.map(entry)), failure: undefined });
  } catch (failure) {
    if (!signal.aborted) Object.assign(estimate, { key, failure });
  }
  notify(true);
}

let requested = [];

// The last estimate, while a newer one is on its way.
function estimateFor(question) {
  if (!estimates.has(question)) estimates.set(question, { rows: new Map() });
  const estimate = estimates.get(question);
  const { key } = lessonOf(question);
  if (estimate.key !== key && (requested[0] !== question || requested[1] !== key)) {
    requested = [question, key];
    clearTimeout(timer);
    timer = setTimeout(() => crossValidate(question, estimate), PAUSE_MS);
  }
  return { ...estimate, stale: estimate.key !== key };
}

// Wilson's 95% interval.
function intervalOf(share, count) {
  const z = 1.96;
  const centre = share + (z * z) / (2 * count);
  const radius = z * Math.sqrt((share * (1 - share)) / count + (z * z) / (4 * count * count));
  return [centre - radius, centre + radius].map((end) => end / (1 + (z * z) / count));
}

function startSpotCheck() {
  restartQueue({ filter: undefined, search: "" });
  changeSetup({ order: "random" });
}

// Spot checks stand for the rows that are left. Other reviewed rows were chosen for being hard.
function renderEstimate(question, judged) {
  const sampled = judged.filter((row) => row.sampled);
  const fair = sampled.length >= FEWEST_ROWS;
  const rows = fair ? sampled : judged;
  const shareOf = (key) => rows.filter((row) => row[key]).length / rows.length;
  const share = shareOf("right");
  const [low, high] = intervalOf(share, rows.length);
  const learns = isClassification(question);
  const range = set(element("div", "interval"), { "--low": low, "--high": high, "--share": share });
  const wanted = FEWEST_ROWS - sampled.length;
  return [
    element(
      "p",
      "figure",
      element("strong", "", percent(share)),
      element("small", "", say("likelyRange", percent(low), percent(high))),
    ),
    range,
    learns && element("p", "unaided", say("unaided", percent(shareOf("unaided")))),
    element(
      "p",
      "hint",
      say(learns ? "crossValidated" : "spansUnchanged", rows.length),
      say(fair ? "fairSample" : "hardRows"),
    ),
    !fair &&
      project.setup.order !== "random" &&
      button("link", startSpotCheck, say("spotCheck", wanted)),
  ];
}

function renderUntaught(question, texts) {
  if (!texts.length || !isClassification(question)) return false;
  const taught = new Set(texts.flatMap((text) => classesOf(question, text)));
  const names = labelsIn(question)
    .filter(({ label, path }) => !label.children.length && !taught.has(path))
    .map(({ label }) => label.name);
  const listed = names.slice(0, CLASSES_NAMED).join(say("comma"));
  const rest = names.length > CLASSES_NAMED ? "…" : "";
  return names.length && element("p", "hint caution", say("untaught", listed + rest));
}

export function showAccuracy(question) {
  const texts = reviewedTexts(question);
  const enough = texts.length >= FEWEST_ROWS;
  const estimate = enough && isClassification(question) ? estimateFor(question) : undefined;
  const judged = texts
    .map((text) => {
      const { sampled, agreed } = reviewOf(question, text);
      return { sampled, right: agreed, ...estimate?.rows.get(text) };
    })
    .filter(({ right }) => typeof right === "boolean");

  let content = element("p", "hint", say("estimating"));
  if (!enough) {
    const wanted = element("p", "hint", say("reviewMore", FEWEST_ROWS - texts.length));
    content = [meter(texts.length / FEWEST_ROWS), wanted];
  } else if (estimate?.failure) {
    content = element("div", "error", renderFailure(estimate.failure));
  } else if (judged.length) {
    content = renderEstimate(question, judged);
  }
  $("accuracy").setAttribute("aria-busy", Boolean(estimate?.stale));
  const title = element("h2", "caption", say("accuracy"));
  fill($("accuracy"), title, content, renderUntaught(question, texts));
}
