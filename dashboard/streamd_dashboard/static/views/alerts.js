// Alerts: what is firing, what has fired, and the rules and silences behind it.

import { alerts, loadOlderAlerts, refreshAlerts, refreshNewest } from "../daemon/alerts.js";
import { watched } from "../daemon/connection.js";
import { streams } from "../daemon/fleet.js";
import { h, keyedList, setText } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { during } from "../lib/lifetime.js";
import { Observable } from "../lib/observable.js";
import { alertRow } from "../parts/alert-row.js";
import {
  toggleNotifications,
  toggleSound,
  wantsNotifications,
  wantsSound,
} from "../parts/announcements.js";
import { button, card, notice, viewHeader } from "../parts/controls.js";
import { receiversLink } from "../parts/receivers-link.js";
import { rulesCard } from "../parts/rules.js";
import { silencesCard } from "../parts/silences.js";
import { toastFault } from "../parts/toasts.js";

const MOST_STARRED = 1000;

export function alertsView(signal) {
  const summary = h("p.hint");
  const list = h("ol.rows");
  const render = keyedList(list, (alert) => alert.id, alertRow, signal);
  const older = button(null, "Show older", () => loadOlderAlerts().catch(toastFault), ".older");
  const none = notice(
    "alerts",
    h("h3", "No alerts yet"),
    h("p", "They appear here the moment that a rule fires."),
  );
  const noneStarred = h("p.hint", "Star an alert to keep it, with its picture and clip, for good.");
  const [onlyStarred, starred] = [new Observable(false), new Observable(null)];

  function draw() {
    const { firing = [], resolved = [], hasOlder = false } = alerts.value ?? {};
    const shown = onlyStarred.value ? (starred.value ?? []) : [...firing, ...resolved];
    render(shown);
    older.hidden = onlyStarred.value || !hasOlder;
    none.hidden = onlyStarred.value || !alerts.value || shown.length > 0;
    noneStarred.hidden = !onlyStarred.value || starred.value?.length !== 0;
    setText(
      summary,
      firing.length ? `${count(firing.length, "alert")} firing` : "Nothing is firing",
    );
  }

  function followStarred(running) {
    const filter = { starred: true, limit: MOST_STARRED };
    refreshAlerts(filter, (answer) => starred.set(answer.alerts), running);
  }

  for (const each of [alerts, streams, onlyStarred, starred]) each.watch(draw, signal);
  during(watched, refreshNewest, signal);
  during(watched, (running) => during(onlyStarred, followStarred, running), signal);
  const toggle = (iconName, label, wanted, onclick) => {
    const control = button(iconName, label, onclick);
    wanted.watch((isOn) => (control.ariaPressed = String(isOn)), signal);
    return control;
  };
  const header = viewHeader(
    "Alerts",
    summary,
    toggle("star", "Starred", onlyStarred, () => onlyStarred.set(!onlyStarred.value)),
    toggle("sound", "Sound", wantsSound, toggleSound),
    toggle("notify", "Notifications", wantsNotifications, toggleNotifications),
    receiversLink(signal),
  );
  const feed = card("Feed", list, none, noneStarred, older);
  const side = h("div.standing", rulesCard(signal), silencesCard(signal));
  return h("div", header, h("div.alerts", feed, side));
}
