// The list of standing rules.

import { get, named, send } from "../daemon/api.js";
import { watched } from "../daemon/connection.js";
import { pauseFor, poll } from "../daemon/polling.js";
import { confirmRemoval } from "../forms/dialog.js";
import { tryRule } from "../forms/notify.js";
import { openRuleForm } from "../forms/rule.js";
import { h, keyedList, setText } from "../lib/dom.js";
import { quoted } from "../lib/format.js";
import { during } from "../lib/lifetime.js";
import { lengthOf, places } from "./alert-words.js";
import { button, card, iconButton, pill, rowActions, setPill } from "./controls.js";
import { teachButton } from "./teaching.js";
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
    button("plus", "Add rule", () => openRuleForm({}), ".primary.needs-rules"),
  );
}

function row(rule) {
  const path = named("rules", rule.name);
  const [status, query, terms] = [pill(), h("span"), h("span.hint")];
  const trial = iconButton("trial", `Test ${rule.name}`, () => tryRule(rule.name));
  const actions = rowActions(rule.name, {
    needs: "rules",
    edit: () => openRuleForm(rule),
    togglePause: () => send("PATCH", path, { paused: !rule.paused }).then(update, toastFault),
    remove: () =>
      confirmRemoval(rule.name, "It raises no more alerts.", () => send("DELETE", path)),
  });
  const teach = teachButton(rule.name);
  actions.node.prepend(trial, teach);

  function update(latest) {
    rule = latest;
    teach.hidden = !rule.query;
    trial.hidden = !rule.notify.length;
    if (rule.paused) setPill(status, "plain", "Paused");
    else setPill(status, "bad", rule.fault ? "Not running" : "");
    setText(query, subject(rule));
    setText(terms, rule.fault ?? describe(rule));
    actions.update(rule);
  }

  const title = h("div.line", h("strong.clipped", rule.name), status);
  return { node: h("li", h("div.facts", title, query, terms), actions.node), update };
}

function subject({ kind, query }) {
  if (!query) return `A stream is ${kind}`;
  return kind === "absent" ? `No sign of ${quoted(query)}` : quoted(query);
}

function describe(rule) {
  const terms = [
    places(rule),
    rule.query && `${rule.sensitivity} sensitivity`,
    rule.for_seconds && `after ${lengthOf(rule.for_seconds)}`,
    rule.cooldown_seconds && `cool-down ${lengthOf(rule.cooldown_seconds)}`,
    rule.hours && `${rule.hours} (${rule.time_zone})`,
  ];
  return terms.filter(Boolean).join(" · ");
}
