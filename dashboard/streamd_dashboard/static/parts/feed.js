// The alerts, newest first: all of them, or those of one rule or stream, or the starred ones.

import { alerts, loadOlderAlerts, PAGE, refreshAlerts, refreshNewest } from "../daemon/alerts.js";
import { watched } from "../daemon/connection.js";
import { streams } from "../daemon/fleet.js";
import { address, go } from "../lib/address.js";
import { h, keyedList, setText } from "../lib/dom.js";
import { during, Slot } from "../lib/lifetime.js";
import { Observable } from "../lib/observable.js";
import { alertRow } from "./alert-row.js";
import { button, card, notice } from "./controls.js";

const MOST_FILTERED = 1000; // That the daemon lists at once.

/** `rules` is an observable of the standing rules. */
export function feedCard(rules, signal) {
  const list = h("ol.rows");
  const render = keyedList(list, (alert) => alert.id, alertRow, signal);
  const none = notice(
    "alerts",
    h("h3", "No alerts yet"),
    h("p", "They appear here the moment that a rule fires."),
  );
  const noneFit = h("p.hint.none");
  const asking = new Slot(signal);
  /** `{alerts, next}` from the daemon, under a filter; null until it has answered. */
  const filtered = new Observable(null);
  let [isStarred, limit] = [false, PAGE];

  const filter = () => ({ rule: address.value.rule, stream: address.value.stream, starred: isStarred });
  const isFiltered = () => Object.values(filter()).some(Boolean);
  const [ofRule, ofStream] = [chooser("rule", "All rules"), chooser("stream", "All streams")];
  const starred = button("star", "Starred", () => {
    isStarred = !isStarred;
    startAfresh();
  });
  const showOlder = () => (isFiltered() ? ask(limit + PAGE) : loadOlderAlerts());
  const older = button(null, "Show older", showOlder, ".older");

  function ask(wanted) {
    limit = Math.min(wanted, MOST_FILTERED);
    const hear = (answer) => filtered.set(answer);
    const follow = (running) =>
      isFiltered() ? refreshAlerts({ ...filter(), limit }, hear, running) : refreshNewest(running);
    during(watched, follow, asking.renew());
  }

  function startAfresh() {
    filtered.set(null);
    ask(PAGE);
    draw();
  }

  function draw() {
    const { firing = [], resolved = [], hasOlder = false } = alerts.value ?? {};
    const all = [...firing, ...resolved];
    const shown = isFiltered() ? (filtered.value?.alerts ?? []) : all;
    render(shown);
    older.hidden = isFiltered() ? !filtered.value?.next || limit === MOST_FILTERED : !hasOlder;
    none.hidden = isFiltered() || !alerts.value || shown.length > 0;
    noneFit.hidden = filtered.value?.alerts.length !== 0;
    const tip = isStarred ? " Star one to keep it, with its picture and clip, for good." : "";
    setText(noneFit, `No alert fits this filter.${tip}`);
    starred.ariaPressed = String(isStarred);
    // Alerts outlive their rules and streams.
    ofRule.offer([...rules.value.map((rule) => rule.name), ...all.map((alert) => alert.rule)]);
    ofStream.offer([...streams.value.keys(), ...all.map((alert) => alert.stream)]);
  }

  address.watch(startAfresh, signal);
  for (const each of [alerts, streams, rules, filtered]) each.watch(draw, signal);
  const filters = h("div.tools.filters", ofRule.node, ofStream.node, starred);
  return card("Feed", filters, list, none, noneFit, older);
}

/** Chooses a part of the address. Options that stay are kept, so that an open list stays open. */
function chooser(part, any) {
  const onchange = () => go({ [part]: node.value });
  const node = h("select", { "aria-label": `Filter by ${part}`, onchange });
  const option = (value) => ({ node: h("option", { value }, value || any) });
  const render = keyedList(node, (value) => value, option);
  return {
    node,
    offer(names) {
      const chosen = address.value[part];
      render([...new Set(["", ...names, chosen])]);
      if (node.value !== chosen) node.value = chosen;
    },
  };
}
