// One stream's period: a bar of its scenes, alerts and gaps, its concepts, and its pictures.

import { confirmForgetting } from "../forms/forget.js";
import { go, link } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { clock, count, duration } from "../lib/format.js";
import { button, card, iconButton } from "./controls.js";
import { openPlayback, withLead } from "./playback.js";
import { sceneTile, when } from "./scenes.js";

const ZOOM = 8;
const SHORTEST_MS = 30_000;
const MARKS = { cut: "Scene", fired: "Alert", hit: "Match", gap: "Not watched" };

/** `found` are the query's results on this stream. */
export function timelineCard(timeline, found) {
  const { stream, scenes, total, concepts, alerts } = timeline;
  const [since, until] = [timeline.since, timeline.until].map(Date.parse);
  const length = until - since;
  const move = (label, by, factor = 1) =>
    button(null, label, () => show(since + length * (0.5 + by), length * factor));
  const sampled = total > scenes.length ? `${scenes.length} of ` : "";
  return card(
    `Timeline of ${stream}`,
    h(
      "div.timeline",
      bar(timeline, found, since, length),
      h("div.ends.hint", h("time", clock(since)), key(), h("time", clock(until))),
      h(
        "div.tools",
        button("play", "Play", () => openPlayback({ stream, span: [since, until] })),
        move("Earlier", -1),
        move("Later", 1),
        move("Zoom in", 0, 1 / 3),
        move("Zoom out", 0, 3),
        button("remove", "Forget…", () => confirmForgetting(timeline, true), ".needs-admin"),
      ),
      concepts.length > 0 && h("div.chips", concepts.map(conceptLink)),
      alerts.length > 0 && alertList(alerts),
      h("p.hint", total ? sampled + count(total, "scene") : "Nothing was recorded in this period."),
      h("ol.tiles.scenes", scenes.toReversed().map(sceneTile)),
    ),
  );
}

function show(middle, length) {
  const span = Math.max(length, SHORTEST_MS);
  const until = Math.min(middle + span / 2, Date.now());
  const [start, end] = [Math.max(0, until - span), until].map((at) => new Date(at).toISOString());
  go({ view: "history", since: start, until: end });
}

function bar({ scenes, alerts, gaps }, found, since, length) {
  const share = (moment) => Math.min(1, Math.max(0, (Date.parse(moment) - since) / length));
  const marks = (kind, stretches, title) =>
    stretches.map((stretch) => {
      const mark = h(`span.${kind}`, { title: title(stretch) });
      const left = share(stretch.started_at);
      const right = stretch.ended_at ? share(stretch.ended_at) : 1;
      Object.assign(mark.style, { left: `${100 * left}%`, width: `${100 * (right - left)}%` });
      return mark;
    });
  function onclick(event) {
    const { left, width } = event.currentTarget.getBoundingClientRect();
    show(since + (length * (event.clientX - left)) / width, length / ZOOM);
  }
  const label = `${count(alerts.length, "alert")} and ${count(gaps.length, "gap")}`;
  return h(
    "div.bar",
    { role: "img", "aria-label": label, onclick },
    marks("cut", scenes, when),
    marks("gap", gaps, (gap) => `Down or not watched: ${when(gap)}`),
    marks("hit", found, (hit) => `Match: ${when(hit)}`),
    marks("fired", alerts, (alert) => `Alert: ${alert.rule}, ${clock(alert.started_at)}`),
  );
}

const key = () =>
  h(
    "span.key",
    Object.entries(MARKS).map(([kind, label]) => h("span", h(`span.${kind}`), label)),
  );

function conceptLink({ name, seconds, scenes }) {
  const amount = h("span.hint", duration(0, 1000 * seconds));
  const chip = link("a.button.chip", { view: "history", query: name }, h("span", name), amount);
  chip.title = `In ${count(scenes, "scene")}`;
  return chip;
}

function alertList(alerts) {
  const rows = alerts.map((alert) =>
    h(
      "li",
      h("strong.clipped", alert.rule),
      h("span.hint", alert.ended_at ? when(alert) : `Since ${clock(alert.started_at)}`),
      iconButton("play", `Play ${alert.rule}`, () => openPlayback({ stream: alert.stream, span: withLead(alert) })),
    ),
  );
  return h("details", h("summary", count(alerts.length, "alert")), h("ol.rows", rows));
}
