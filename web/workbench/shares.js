// How many rows each class or label has.

import { $, button, element, fill, set } from "../dom.js";
import { say } from "../strings.js";
import { keysOf } from "./answers.js";
import { meter, paint, percent, spelt } from "./chips.js";
import { hasText, notify, project } from "./project.js";
import { isClassification } from "./questions.js";
import { queue, restartQueue } from "./queue.js";

// Lists the rows that `filter` passes, or all again if it is the present one.
export function toggleFilter(filter) {
  restartQueue({ filter: queue.filter?.title === filter?.title ? undefined : filter });
  notify();
  $("rows").focus({ preventScroll: true });
}

export function showShares(question) {
  const counts = new Map();
  let answered = 0;
  for (const row of project.table.rows) {
    const keys = hasText(row) && keysOf(question, row.text);
    if (!keys) continue;
    ++answered;
    for (const key of keys.length ? keys : [null]) counts.set(key, (counts.get(key) ?? 0) + 1);
  }
  const sorted = [...counts].sort((a, b) => b[1] - a[1]);

  const line = ([key, count]) => {
    const title = key === null ? say(`${question.kind}None`) : spelt(question, key);
    const share = button(
      "share",
      () => toggleFilter({ title, key }),
      element("span", "name", title),
      meter(count / sorted[0][1]),
      element("span", "number", count.toLocaleString("en")),
      element("small", "number", percent(count / answered)),
    );
    return paint(set(share, { title, "aria-pressed": queue.filter?.key === key }), question, key);
  };
  const scrolled = $("shares").querySelector(".shares")?.scrollTop ?? 0;
  const list = element("div", "shares", sorted.map(line));
  const title = say(isClassification(question) ? "classShares" : "labelShares");
  fill($("shares"), element("h2", "caption", title), list);
  list.scrollTop = scrolled;
}
