// One of a few values.

import { h } from "../lib/dom.js";

/** `labels` maps each value to what is shown for it. */
export function choice(labels, chosen) {
  const options = Object.entries(labels).map(([value, label]) => h("option", { value }, label));
  return Object.assign(h("select", options), { value: chosen });
}
