// The workbench's tab: its three steps, and when they are drawn.

import { Failure } from "../api.js";
import { $, button, element, fill, set } from "../dom.js";
import { renderFailure } from "../failures.js";
import { say } from "../strings.js";
import "./downloads.js";
import {
  answersOf,
  changeSetup,
  currentQuestion,
  forget,
  onChange,
  project,
  report,
  restore,
  yieldStore,
} from "./project.js";
import { enterReviewStep, showReviewStep } from "./review-step.js";
import { halt, resume, wake } from "./runner.js";
import { showSheetStep } from "./sheet-step.js";
import { enterTaskStep, showTaskStep } from "./task-step.js";

const BACKGROUND_PAUSE_MS = 250;

const STEPS = {
  sheet: { show: showSheetStep, isOpen: () => true },
  task: { show: showTaskStep, enter: enterTaskStep, isOpen: () => project.texts.length },
  review: {
    show() {
      showReviewStep(true);
      showSoon();
    },
    enter: enterReviewStep,
    isOpen: () => project.texts.length && project.setup.questions.length,
  },
};

let restoring; // A promise, from the first opening on.
let state = "closed"; // Then "open", and "yielded" if another window takes the work over.
let shownStep;

// A new file has rows without answers, which the review then starts on.
function goTo(step) {
  changeSetup({ step });
  if (step === "review" && !answersOf(currentQuestion()).size) resume();
}

function renderStep(name, place) {
  const about = name === "sheet" && element("small", "", project.file.name);
  const number = element("span", "count", String(place + 1));
  const node = button("", () => goTo(name), number, say(`${name}Step`), about);
  const current = name === project.setup.step && "step";
  return set(node, { disabled: !STEPS[name].isOpen(), "aria-current": current });
}

function show() {
  if (state === "closed") return;
  const step = state === "open" && project.table && project.setup.step;
  const failure = state === "yielded" ? new Failure("otherWindow") : project.failure;
  fill($("workbench-error"), renderFailure(failure ?? project.unsaved));
  $("welcome").hidden = state !== "open" || Boolean(step);
  $("workbench-bar").hidden = !step;
  $("downloads").hidden = step !== "review";
  for (const name of Object.keys(STEPS)) $(`${name}-step`).hidden = name !== step;
  const entered = step !== shownStep;
  shownStep = step;
  if (!step) return;
  fill($("steps"), Object.keys(STEPS).map(renderStep));
  if (entered) STEPS[step].enter?.();
  STEPS[step].show();
}

// Answers come many times a second, and only the review shows them. A redraw between a button's
// press and release would lose the click, or a selection that is being dragged.
let timer;
let pressed = false;

function showSoon() {
  timer ??= setTimeout(() => {
    timer = undefined;
    if (pressed) showSoon();
    else if (shownStep === "review" && state === "open") showReviewStep(false);
  }, BACKGROUND_PAUSE_MS);
}

onChange((background) => (background ? showSoon() : show()));
document.addEventListener("pointerdown", () => (pressed = true));
for (const type of ["pointerup", "pointercancel", "contextmenu", "keydown"]) {
  document.addEventListener(type, () => (pressed = false));
}

// Two windows would overwrite each other's work, so the one that was opened last has it.
function claim() {
  const windows = new BroadcastChannel("xiyi-workbench");
  windows.postMessage("opened");
  windows.onmessage = () => {
    state = "yielded";
    yieldStore();
    halt();
    show();
  };
}

async function start() {
  claim();
  await restore();
  if (state === "yielded") return;
  state = "open";
  wake();
  show();
}

$("start-over").onclick = () => {
  if (!confirm(say("confirmStartOver"))) return;
  halt();
  forget();
};

export const workbenchTab = {
  open: () => (restoring ??= start()),
  retry() {
    report(undefined);
    if (state === "open") wake();
  },
  show,
};
