// A CSS grid of equal rows, of which only those near the viewport exist.

import { h, keyedList } from "./dom.js";

const SPARE_ROWS = 2; // Enough for the Tab key always to find a next item.

/** Returns `{node, show(items)}`. The other arguments are those of `keyedList`. */
export function virtualGrid(selector, keyOf, build, signal) {
  const grid = h(selector);
  const node = h("div.virtual", grid);
  const render = keyedList(grid, keyOf, build, signal);
  let items = [];

  function layOut() {
    if (!grid.firstChild || !items.length) render(items.slice(0, 1));
    if (!grid.firstChild?.offsetHeight) return node.style.removeProperty("height");
    const style = getComputedStyle(grid);
    const columns = style.gridTemplateColumns.split(" ").length;
    const pitch = grid.firstChild.getBoundingClientRect().height + (parseFloat(style.rowGap) || 0);
    const rows = Math.ceil(items.length / columns);
    node.style.height = `${rows * pitch}px`;
    const above = Math.floor(-node.getBoundingClientRect().top / pitch);
    const first = Math.max(0, Math.min(above, rows) - SPARE_ROWS);
    const last = Math.max(1, above + Math.ceil(innerHeight / pitch) + SPARE_ROWS);
    grid.style.top = `${first * pitch}px`;
    render(items.slice(first * columns, last * columns));
  }

  for (const event of ["scroll", "resize"])
    addEventListener(event, layOut, { signal, passive: true });
  requestAnimationFrame(() => signal.aborted || layOut()); // By then it is in the page.
  return {
    node,
    show(wanted) {
      items = wanted;
      layOut();
    },
  };
}
