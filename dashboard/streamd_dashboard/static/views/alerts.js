// Alerts: what is firing, what has fired, and the rules behind it.

import { alerts, loadOlderAlerts } from "../daemon/alerts.js";
import { isLive, streams } from "../daemon/fleet.js";
import { link } from "../lib/address.js";
import { h, keyedList, setText } from "../lib/dom.js";
import { clock, count, duration, percent, quoted } from "../lib/format.js";
import {
  toggleNotifications,
  toggleSound,
  wantsNotifications,
  wantsSound,
} from "../parts/announcements.js";
import { button, card, notice, pill, setPill, viewHeader } from "../parts/controls.js";
import { rulesCard } from "../parts/rules.js";
import { toastFault } from "../parts/toasts.js";
import { still } from "../video/still.js";

export function alertsView(signal) {
  const summary = h("p.hint");
  const list = h("ol.rows");
  const render = keyedList(list, (alert) => `${alert.id} ${alert.state}`, row, signal);
  const older = button(null, "Show older", () => loadOlderAlerts().catch(toastFault), ".older");
  const none = notice(
    "alerts",
    h("h3", "No alerts yet"),
    h("p", "They appear here the moment that a rule fires."),
  );

  function draw() {
    const { firing = [], resolved = [], hasOlder = false } = alerts.value ?? {};
    render([...firing, ...resolved]);
    older.hidden = !hasOlder;
    none.hidden = !alerts.value || firing.length + resolved.length > 0;
    setText(
      summary,
      firing.length ? `${count(firing.length, "alert")} firing` : "Nothing is firing",
    );
  }

  alerts.watch(draw, signal);
  streams.watch(draw, signal);
  const toggle = (iconName, label, wanted, onclick) => {
    const control = button(iconName, label, onclick);
    wanted.watch((isOn) => (control.ariaPressed = String(isOn)), signal);
    return control;
  };
  const header = viewHeader(
    "Alerts",
    summary,
    toggle("sound", "Sound", wantsSound, toggleSound),
    toggle("notify", "Notifications", wantsNotifications, toggleNotifications),
  );
  return h("div", header, h("div.alerts", card("Feed", list, none, older), rulesCard(signal)));
}

function row({ rule, query, stream, state, score, started_at: start, ended_at: end }, signal) {
  const isFiring = state === "firing";
  const [status, timing] = [pill(), h("span.hint")];
  const watch = link("a", { view: "zap", query, pin: stream }, stream);
  const node = h(
    "li.alert",
    // A picture of the stream as it is now would say nothing of an alert that has ended.
    isFiring && still(stream, signal),
    h(
      "div.facts",
      h("strong.clipped", rule),
      h("span.hint", `${quoted(query)} on `, watch, ` · ${percent(score)}`),
    ),
    h("div.facts.when", status, timing),
  );
  return {
    node,
    update() {
      const isStale = isFiring && !isLive(stream);
      if (isStale) setPill(status, "warn", "Stale: stream not live");
      else setPill(status, isFiring ? "bad" : "plain", isFiring ? "Firing" : "Resolved");
      setText(
        timing,
        isFiring ? `Since ${clock(start)}` : `${clock(start)}, for ${duration(start, end)}`,
      );
    },
  };
}
