// A list that has elements only for the rows in sight. All rows are as tall as one another.

import { element, fill, set } from "../dom.js";

const ROW_PIXELS = 62;
const ROWS_BEYOND_SIGHT = 4;

// `draw(index)` gives a row's content, and `choose(index)` is called when it is clicked.
export function virtualList(container, draw, choose) {
  const space = set(element("div", "space"), { role: "presentation" });
  set(fill(container, space), { "--row": `${ROW_PIXELS}px`, onscroll: redraw });
  let count = 0;
  let selected = -1;

  function inSight() {
    const { scrollTop, clientHeight } = container;
    const first = Math.floor(scrollTop / ROW_PIXELS) - ROWS_BEYOND_SIGHT;
    const end = Math.ceil((scrollTop + clientHeight) / ROW_PIXELS) + ROWS_BEYOND_SIGHT;
    return [Math.max(0, Math.min(first, count)), Math.min(end, count)];
  }

  function redraw() {
    const [first, end] = inSight();
    const rows = Array.from({ length: end - first }, (_, offset) => {
      const index = first + offset;
      return set(element("div", "item", draw(index)), {
        id: `${container.id}-${index}`,
        role: "option",
        "aria-selected": index === selected,
        "aria-posinset": index + 1,
        "aria-setsize": count,
        "--index": index,
        onclick: () => choose(index),
      });
    });
    fill(space, rows);
  }

  new ResizeObserver(redraw).observe(container);

  return {
    inSight,

    show(rows, current) {
      [count, selected] = [rows, current];
      set(space, { "--count": count });
      container.setAttribute("aria-activedescendant", count ? `${container.id}-${current}` : "");
      redraw();
    },

    // Keeps this row in the upper half, where it shows what comes next.
    reveal(index) {
      const lowest = (index - Math.floor(container.clientHeight / ROW_PIXELS / 2) + 1) * ROW_PIXELS;
      const highest = (index - 1) * ROW_PIXELS;
      container.scrollTop = Math.min(Math.max(container.scrollTop, lowest), highest);
    },
  };
}
