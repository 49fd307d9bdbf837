// What happened: a period's alerts, outages, unusual moments and visits, across the streams.

import { apiUrl, get } from "../daemon/api.js";
import { forgotten } from "../forms/forget.js";
import { reportButton, sendButton } from "../forms/report.js";
import { address } from "../lib/address.js";
import { fill, h, setText } from "../lib/dom.js";
import { capitalised, clock, count, TIME_ZONE } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { Slot } from "../lib/lifetime.js";
import { action } from "../parts/action.js";
import { button, card, notice, viewHeader } from "../parts/controls.js";
import { openEvidence } from "../parts/evidence.js";
import { hourBars } from "../parts/hours.js";
import { pastChoosers, periodChips } from "../parts/past-filters.js";
import { openScene, openSceneNamed, when } from "../parts/scenes.js";

const NOUNS = { alert: "alert", outage: "outage", unusual: "unusual moment", visit: "visit" };
const FIRST_LISTED = 24;
const MOST_LISTED = 500;
const MOST_BARS = 31 * 24;

export function digestView(signal) {
  const [summary, body] = [h("p.hint", { role: "status" }), h("div.history")];
  const asking = new Slot(signal);

  async function load(limit = FIRST_LISTED) {
    const running = asking.renew();
    if (address.value.view !== "digest") return;
    setText(summary, "Looking…");
    try {
      const digest = await get("digest", { ...asked(), limit });
      if (running.aborted) return;
      const showMore = limit < MOST_LISTED && (() => load(Math.min(4 * limit, MOST_LISTED)));
      const period = `${clock(digest.since)} to ${clock(digest.until)}`;
      setText(summary, `${capitalised(digest.summary)} · ${period}`);
      fill(
        body,
        digest.notes.map((note) => h("p.remark", { "data-tone": "warn" }, note)),
        Object.keys(NOUNS).map((kind) => digest.counts[kind] > 0 && section(kind, digest, showMore)),
        !digest.entries.length && notice("history", h("h3", "Nothing to report")),
      );
    } catch (error) {
      if (running.aborted) return;
      setText(summary, "");
      fill(body, h("p.fault", { role: "alert" }, capitalised(error.message)));
    }
  }

  address.watch(() => load(), signal);
  forgotten.onChange(() => load(), signal);
  const tools = [...pastChoosers(signal), reportButton(asked), sendButton(asked)];
  return h("div.past", viewHeader("What happened", summary, ...tools), periodChips(signal), body);
}

function asked() {
  const { streams, tag, since, until } = address.value;
  return { stream: streams, tag, since, until, time_zone: TIME_ZONE };
}

function section(kind, { counts, hours, entries }, showMore) {
  const own = entries.filter((entry) => entry.kind === kind);
  const bars = hours.slice(-MOST_BARS).map((hour) => ({
    since: hour.started_at,
    number: hour.counts[kind],
    isWatched: hour.recorded || hour.counts[kind] > 0,
  }));
  const most = Math.max(...bars.map(({ number }) => number));
  const scale = `By the hour from ${clock(bars[0].since)} · at most ${most}`;
  const part = h("span.hint", `These are ${own.length}, from each stream in turn.`);
  return card(
    count(counts[kind], NOUNS[kind]),
    h(
      "div.history",
      bars.length > 1 && h("div.hours", hourBars(bars, NOUNS[kind]), h("p.hint", scale)),
      h("ol.tiles.scenes", own.map(tile)),
      own.length < counts[kind] &&
        h("div.line", part, showMore && button(null, "Show more", showMore)),
    ),
  );
}

function tile(entry) {
  const onerror = () => picture.replaceWith(icon("unseen"));
  const picture = entry.picture
    ? h("img", { src: apiUrl(entry.picture), alt: "", loading: "lazy", onerror })
    : icon("unseen");
  return h(
    "li",
    h(
      "button.tile.scene",
      { type: "button", disabled: !entry.alert && !entry.scene, onclick: action(() => open(entry)) },
      h("div.thumbnail", picture),
      h("span.line", h("strong.clipped", `${entry.stream}: ${entry.what}`)),
      h("span.hint.clipped", entry.ended_at ? when(entry) : `Since ${clock(entry.started_at)}`),
    ),
  );
}

async function open(entry) {
  if (entry.alert) openEvidence(await get(`alerts/${entry.alert}`));
  else if (entry.kind === "outage") openSceneNamed(entry.scene);
  else openScene({ ...entry, concepts: (await get(`history/scenes/${entry.scene}`)).concepts });
}
