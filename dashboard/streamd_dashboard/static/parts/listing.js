// A card that lists one of the daemon's collections, and keeps it fresh.

import { get } from "../daemon/api.js";
import { keepFresh, pauseFor } from "../daemon/polling.js";
import { h, keyedList } from "../lib/dom.js";
import { capitalised } from "../lib/format.js";
import { card } from "./controls.js";

/** `keyOf` and `row` are as for `keyedList`, and `empty` is said while there are no items. */
export function listingCard(collection, { keyOf, row, empty, add, onItems }, signal) {
  const list = h("ul.rows");
  const none = h("p.hint", { hidden: true }, empty);
  const render = keyedList(list, keyOf, row, signal);
  const show = ({ [collection]: items }) => {
    render(items);
    onItems?.(items);
    none.hidden = items.length > 0;
  };
  const seconds = () => pauseFor(list.children.length);
  keepFresh(seconds, () => get(collection), show, signal);
  return card(capitalised(collection), add, list, none);
}
