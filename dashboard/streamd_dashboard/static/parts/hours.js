// A bar for each hour's visits. A click narrows History to that hour.

import { get } from "../daemon/api.js";
import { go } from "../lib/address.js";
import { fill, h } from "../lib/dom.js";
import { capitalised, clock, count, TIME_ZONE } from "../lib/format.js";

const HOUR_MS = 3_600_000;

/** It reads every scene, so it fills in when ready. */
export function hoursChart({ query, stream, tag, since, until }) {
  const node = h("div.hours", { role: "group", "aria-label": "Visits by the hour" });
  get("history/hours", { q: query, stream, tag, since, until, time_zone: TIME_ZONE }).then(
    ({ hours }) => fill(node, hours.length > 0 && chart(hours)),
    (error) => fill(node, h("p.hint", capitalised(error.message))),
  );
  return node;
}

function chart(hours) {
  const most = Math.max(...hours.map(({ visits }) => visits));
  const total = hours.reduce((sum, { visits }) => sum + visits, 0);
  const bars = hours.map((hour) => bar(hour, most));
  const words = `${count(total, "visit")} since ${clock(hours[0].started_at)}, by the hour`;
  return [h("div.bars", bars), h("p.hint", words, most > 0 && ` · at most ${most}`)];
}

function bar({ started_at: since, visits, watched_seconds: watched }, most) {
  const title = `${clock(since)}: ${watched ? count(visits, "visit") : "not watched"}`;
  const until = new Date(Date.parse(since) + HOUR_MS).toISOString();
  const level = h("span");
  level.style.height = `${(100 * visits) / (most || 1)}%`;
  const attributes = { type: "button", title, "aria-label": title, disabled: !visits };
  const onclick = () => go({ since, until });
  return h(watched ? "button" : "button.gap", { ...attributes, onclick }, level);
}
