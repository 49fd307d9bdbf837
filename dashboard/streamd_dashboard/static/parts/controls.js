// The small pieces that every view is made of.

import { fill, h, setText } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { action } from "./action.js";

/** `onclick` becomes an `action`. `look` is a list of classes, such as ".primary". */
export function button(iconName, label, onclick, look = "") {
  return h(
    `button.button${look}`,
    { type: "button", onclick: action(onclick) },
    iconName && icon(iconName),
    h("span", label),
  );
}

export function iconButton(iconName, label, onclick) {
  const node = h("button.button.bare", { type: "button", onclick: action(onclick) });
  return relabel(node, iconName, label);
}

export function relabel(element, iconName, label) {
  if (element.title === label) return element;
  element.title = element.ariaLabel = label;
  return fill(element, icon(iconName));
}

/** Edit, pause and remove, for a stream or a rule. `update(item)` follows whether it is paused. */
export function rowActions(name, { needs, edit, togglePause, remove }) {
  const pause = iconButton("pause", `Pause ${name}`, togglePause);
  return {
    node: h(
      `div.actions.needs-${needs}`,
      iconButton("edit", `Edit ${name}`, edit),
      pause,
      iconButton("remove", `Remove ${name}`, remove),
    ),
    update: ({ paused }) =>
      relabel(pause, paused ? "play" : "pause", `${paused ? "Resume" : "Pause"} ${name}`),
  };
}

/** `tone` is "good", "warn", "bad" or "plain". No text hides it. */
export function setPill(element, tone, text) {
  element.dataset.tone = tone;
  element.hidden = !text;
  setText(element, text);
  return element;
}

export const pill = (tone = "plain", text = "") => setPill(h("span.pill"), tone, text);

export function notice(iconName, heading, ...content) {
  return h("div.notice", h("div.emblem", icon(iconName)), heading, ...content);
}

export function card(title, ...content) {
  return h("section.card", h("h2", title), ...content);
}

export function viewHeader(title, summary, ...tools) {
  return h("div.view-header", h("div.titles", h("h1", title), summary), h("div.tools", ...tools));
}
