// Says so when the page is out of date, the workers cannot start or keep up, or you are at home.

import { connection } from "../daemon/connection.js";
import { streams, workerFault, workers } from "../daemon/fleet.js";
import { home } from "../daemon/home.js";
import { pollingFault } from "../daemon/polling.js";
import { h, keyedList } from "../lib/dom.js";
import { capitalised, clock, count } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { homeBanner } from "./home.js";

export function showBanners() {
  const build = ({ tone, icon: emblem = "warning", title, text, control }) => ({
    node: h(
      "p.banner",
      { "data-tone": tone },
      icon(emblem),
      h("span", h("strong", title), " ", text),
      control?.(),
    ),
  });
  const keyOf = ({ title, text, control }) => (control ? title + text : title);
  const render = keyedList(document.getElementById("banners"), keyOf, build);
  const update = () => {
    const stale = staleness();
    document.body.classList.toggle("stale", Boolean(stale));
    render([stale ?? shortage(), homeBanner()].filter(Boolean));
  };
  for (const cause of [connection, pollingFault, workerFault, workers, home]) cause.watch(update);
}

function staleness() {
  const since = streams.value ? `What you see is from ${clock(Date.now())}. ` : "";
  if (connection.value === "offline") {
    return { tone: "bad", title: "Not connected to streamd.", text: `${since}Reconnecting…` };
  }
  if (!pollingFault.value) return null;
  return {
    tone: "bad",
    title: `Not updating: ${pollingFault.value}.`,
    text: `${since}Trying again…`,
  };
}

function shortage() {
  if (!workers.value || connection.value !== "online") return null;
  if (workerFault.value) {
    const title = `${capitalised(workerFault.value)}.`;
    return { tone: "bad", title, text: "Nothing is being watched." };
  }
  const behind = workers.value.filter((worker) => worker.behind).length;
  if (behind) {
    const title = capitalised(
      `${behind === 1 ? "a worker is" : `${count(behind, "worker")} are`} behind.`,
    );
    const text =
      "Streams are looked at less often, so results may be late. Pause some, or add a worker.";
    return { tone: "warn", title, text };
  }
  if (workers.value.length || !streams.value.size) return null;
  return {
    tone: "warn",
    title: "No worker is running yet.",
    text: "Streams start once one has loaded the model.",
  };
}
