// The list of standing rules.

import { get, named, send } from "../daemon/api.js";
import { watched } from "../daemon/connection.js";
import { pauseFor, poll } from "../daemon/polling.js";
import { confirmRemoval } from "../forms/dialog.js";
import { openRuleForm } from "../forms/rule.js";
import { h, keyedList, setText } from "../lib/dom.js";
import { count, quoted } from "../lib/format.js";
import { during } from "../lib/lifetime.js";
import { button, card, pill, rowActions } from "./controls.js";
import { toastFault } from "./toasts.js";

export function rulesCard(signal) {
  const list = h("ul.rows");
  const none = h(
    "p.hint",
    { hidden: true },
    "A rule watches for a query day and night, with or without this page.",
  );
  const render = keyedList(list, (rule) => rule.name, row, signal);
  const show = ({ rules }) => {
    render(rules);
    none.hidden = rules.length > 0;
  };
  const seconds = () => pauseFor(list.children.length);
  during(watched, (running) => poll(seconds, () => get("rules"), show, running), signal);
  return card(
    "Rules",
    list,
    none,
    button("plus", "Add rule", () => openRuleForm({}), ".primary"),
  );
}

function row(rule) {
  const path = named("rules", rule.name);
  const [paused, query, terms] = [pill("plain", "Paused"), h("span"), h("span.hint")];
  const actions = rowActions(rule.name, {
    edit: () => openRuleForm(rule),
    togglePause: () => send("PATCH", path, { paused: !rule.paused }).then(update, toastFault),
    remove: () =>
      confirmRemoval(rule.name, "It raises no more alerts.", () => send("DELETE", path)),
  });

  function update(latest) {
    rule = latest;
    paused.hidden = !rule.paused;
    setText(query, quoted(rule.query));
    setText(terms, describe(rule));
    actions.update(rule);
  }

  const title = h("div.line", h("strong.clipped", rule.name), paused);
  return { node: h("li", h("div.facts", title, query, terms), actions.node), update };
}

function describe({ streams, tags, sensitivity, for_seconds: seconds }) {
  const places = [
    ...(streams.length > 3 ? [count(streams.length, "stream")] : streams),
    ...tags.map((tag) => `#${tag}`),
  ];
  const terms = [
    places.join(", ") || "All streams",
    `${sensitivity} sensitivity`,
    seconds && `after ${seconds} s`,
  ];
  return terms.filter(Boolean).join(" · ");
}
