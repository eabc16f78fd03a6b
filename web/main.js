// The page's frame: its tabs, language, theme and key.

import { analysisTab } from "./analysis.js";
import { access, call } from "./api.js";
import { $ } from "./dom.js";
import { isChinese, say } from "./strings.js";
import { translationTab } from "./translation.js";
import { workbenchTab } from "./workbench/workbench.js";

// `probe` is a route that only a server with the tab's model has. A tab has `open()`, `show()` for
// a new language, and `retry()` for a new key.
const TABS = [
  { name: "workbench", hash: "#workbench", probe: "v1/tasks", tab: workbenchTab },
  { name: "analysis", hash: "#analyse", probe: "v1/tasks", tab: analysisTab },
  { name: "translation", hash: "#translate", probe: "v1/languages", tab: translationTab },
];

const root = document.documentElement;
const currentTab = () => TABS.find(({ hash }) => hash === location.hash) ?? TABS[0];

// Browsers that block storage throw on any use of it.
function preference(name, value) {
  try {
    if (value) localStorage.setItem(`xiyi.${name}`, value);
    return localStorage.getItem(`xiyi.${name}`);
  } catch {
    return null;
  }
}

function setTheme(theme) {
  root.dataset.theme = theme;
  $("theme").textContent = say(theme === "dark" ? "light" : "dark");
}

function setLanguage(language) {
  root.lang = language.startsWith("zh") ? "zh-Hans" : "en";
  for (const node of document.querySelectorAll("[data-say]")) {
    node.textContent = say(node.dataset.say);
  }
  for (const node of document.querySelectorAll("[data-name]")) {
    node.setAttribute("aria-label", say(node.dataset.name));
  }
  for (const node of document.querySelectorAll("[data-hint]")) {
    node.placeholder = say(node.dataset.hint);
  }
  $("language").lang = isChinese() ? "en" : "zh-Hans";
  setTheme(root.dataset.theme);
  for (const { tab } of TABS) tab.show();
}

// `missing` is a failure's title, if the current tab's model is not served.
function showViews(missing) {
  for (const entry of TABS) {
    $(`${entry.name}-view`).hidden = entry !== currentTab() || missing !== undefined;
    $(`${entry.name}-tab`).setAttribute("aria-current", entry === currentTab());
  }
  $("no-analyzer").hidden = missing !== "noAnalyzer";
  $("no-translator").hidden = missing !== "noTranslator";
}

async function openTab() {
  const entry = currentTab();
  showViews();
  entry.tab.open();
  const { title } = await call(entry.probe).catch((failure) => failure);
  if (entry === currentTab() && ["noAnalyzer", "noTranslator"].includes(title)) showViews(title);
}

access.onRefusal = () => ($("key-form").hidden = false);
$("key-form").addEventListener("submit", (event) => {
  event.preventDefault();
  access.key = $("key").value.trim();
  $("key-form").hidden = true;
  currentTab().tab.retry();
  openTab();
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.isComposing) return;
  event.preventDefault();
  const buttons = [...document.querySelectorAll("[aria-keyshortcuts~='Control+Enter']")];
  buttons.find((one) => one.offsetParent)?.click();
});
window.addEventListener("hashchange", openTab);

$("language").addEventListener("click", () => {
  setLanguage(isChinese() ? "en" : "zh");
  preference("language", root.lang);
});
$("theme").addEventListener("click", () => {
  setTheme(root.dataset.theme === "dark" ? "light" : "dark");
  preference("theme", root.dataset.theme);
});

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const followSystem = () =>
  setTheme(preference("theme") ?? (systemIsDark.matches ? "dark" : "light"));
systemIsDark.addEventListener("change", followSystem);

followSystem();
setLanguage(preference("language") ?? navigator.language);
openTab();
