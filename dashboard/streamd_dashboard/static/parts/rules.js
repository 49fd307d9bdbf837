// The list of standing rules.

import { named, send } from "../daemon/api.js";
import { confirmRemoval } from "../forms/dialog.js";
import { tryRule } from "../forms/notify.js";
import { openRuleForm } from "../forms/rule.js";
import { h, setText } from "../lib/dom.js";
import { quoted } from "../lib/format.js";
import { lengthOf, places } from "./alert-words.js";
import { button, iconButton, pill, rowActions, setPill } from "./controls.js";
import { listingCard } from "./listing.js";
import { teachButton } from "./teaching.js";
import { toastFault } from "./toasts.js";

export function rulesCard(signal) {
  const empty = "A rule watches for a query day and night, with or without this page.";
  const add = button("plus", "Add rule", () => openRuleForm({}), ".primary.needs-rules");
  return listingCard("rules", { keyOf: (rule) => rule.name, row, empty, add }, signal);
}

function row(rule) {
  const path = named("rules", rule.name);
  const [status, query, terms, note] = [pill(), h("span"), h("span.hint"), h("span.hint")];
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
    setText(note, rule.note ?? "");
    note.hidden = !rule.note;
    actions.update(rule);
  }

  const title = h("div.line", h("strong.clipped", rule.name), status);
  return { node: h("li.rule", title, actions.node, query, terms, note), update };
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
