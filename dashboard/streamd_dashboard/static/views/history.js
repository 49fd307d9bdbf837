// History: when and where the query was seen, and one stream's timeline.

import { get } from "../daemon/api.js";
import { allTags, streams } from "../daemon/fleet.js";
import { address, go } from "../lib/address.js";
import { fill, h, setText } from "../lib/dom.js";
import { capitalised, clock, count, quoted } from "../lib/format.js";
import { Slot } from "../lib/lifetime.js";
import { button, notice, viewHeader } from "../parts/controls.js";
import { openSceneNamed, sceneTile, when } from "../parts/scenes.js";
import { timelineCard } from "../parts/timeline.js";

const PERIODS = { "": "Any time", "1h": "Past hour", "1d": "Past day", "7d": "Past week" };
const MOST_RESULTS = 60;
const MOST_SCENES = 120;

export function historyView(signal) {
  const [summary, body] = [h("p.hint", { role: "status" }), h("div.history")];
  const asking = new Slot(signal);

  async function load() {
    const running = asking.renew();
    const { view, query, stream, tag, since, until } = address.value;
    if (view !== "history") return;
    setText(summary, "Looking…");
    try {
      const [found, timeline, usage] = await Promise.all([
        query && get("history", { q: query, stream, tag, since, until, limit: MOST_RESULTS }),
        stream && get("history/timeline", { stream, since, until, limit: MOST_SCENES }),
        !query && get("history/usage"),
      ]);
      if (running.aborted) return;
      const { fault } = found || usage;
      setText(summary, found ? verdict(found, query) : stored(usage));
      fill(
        body,
        fault && h("p.fault", `New scenes are not being stored: ${fault}`),
        found && findings(found),
        timeline && timelineCard(timeline, found.results ?? [], load),
        !found && !timeline && invitation(),
      );
    } catch (error) {
      if (running.aborted) return;
      setText(summary, "");
      fill(body, h("p.fault", { role: "alert" }, capitalised(error.message)));
    }
  }

  const choosers = [periodChooser(), streamChooser(), tagChooser()];
  const tools = [...choosers.map(({ node }) => node), button(null, "Refresh", load)];
  address.watch(({ view, scene }) => {
    for (const { update } of choosers) update();
    if (view === "history" && scene) openSceneNamed(scene);
    load();
  }, signal);
  return h("div", viewHeader("History", summary, ...tools), body);
}

function verdict({ results }, query) {
  if (!results.length) return `Nothing found for ${quoted(query)}`;
  const best = results.length === MOST_RESULTS ? "The best " : "";
  return `${best}${count(results.length, "moment")} for ${quoted(query)}`;
}

function stored({ enabled, scenes, bytes, oldest, kept_days: days, kept_gb: gigabytes }) {
  const held = `${count(scenes, "scene")} in ${Math.ceil(bytes / 1e6).toLocaleString()} MB`;
  const kept = enabled ? `kept for ${count(days, "day")}, up to ${gigabytes} GB` : "history is off";
  return `${held}${oldest ? `, back to ${clock(oldest)}` : ""} · ${kept}`;
}

function findings({ results, closest, gaps, unrecorded }) {
  const blind = gaps.map((gap) => h("li", h("strong", gap.stream), h("span.hint", when(gap))));
  return [
    !results.length && h("p.hint", closest ? "The closest:" : "Nothing was recorded then."),
    h("ol.tiles.scenes.results", (closest ? [closest] : results).map(sceneTile)),
    gaps.length > 0 &&
      h(
        "details",
        { open: !results.length },
        h("summary", `Down or not watched: ${count(gaps.length, "gap")}`),
        h("ol.rows", blind),
      ),
    unrecorded.length > 0 && h("p.hint", `No history is kept of ${unrecorded.join(", ")}.`),
  ];
}

const invitation = () =>
  notice(
    "history",
    h("h3", "Ask about the past"),
    h("p", "Type what you are looking for above, or choose a stream to see its timeline."),
  );

/** `options()` gives values with their labels. The address's own is offered too. */
function chooser(label, part, options, cleared, describe = (value) => value) {
  const onchange = () => go({ view: "history", [part]: node.value, ...cleared });
  const node = h("select", { "aria-label": label, onchange });
  function update() {
    const [chosen, labels] = [address.value[part], new Map(options())];
    if (!labels.has(chosen)) labels.set(chosen, describe(chosen));
    fill(
      node,
      [...labels].map(([value, text]) => h("option", { value }, text)),
    );
    node.value = chosen;
    node.hidden = labels.size < 2;
  }
  return { node, update };
}

const named = (any, names) => [["", any], ...names.map((name) => [name, name])];

const isDate = (text) => /^\d{4}-/.test(text) && Date.parse(text);

const periodChooser = () =>
  chooser(
    "Period",
    "since",
    () => Object.entries(PERIODS),
    { until: "" },
    (since) => (isDate(since) ? `From ${clock(since)}` : `Past ${since}`),
  );

const streamChooser = () =>
  chooser("Stream", "stream", () => named("All streams", [...streams.value.keys()]), { tag: "" });

const tagChooser = () => chooser("Tag", "tag", () => named("All tags", allTags()), { stream: "" });
