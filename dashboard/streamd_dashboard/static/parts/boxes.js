// Frames around the things that match a query, over a stream's live video.

import { get } from "../daemon/api.js";
import { watched } from "../daemon/connection.js";
import { poll } from "../daemon/polling.js";
import { h, insetOf, keyedList } from "../lib/dom.js";
import { during, every, now, Slot } from "../lib/lifetime.js";
import { remembered } from "../lib/observable.js";
import { Sightings } from "../video/sightings.js";

const ASKING_SECONDS = 0.5;
const DRAWING_SECONDS = 0.1;

export const wantsBoxes = remembered("boxes", true);

/** Returns `{node, follow(query, stream)}`. With either missing, it shows none. */
export function boxes(player, signal) {
  const node = h("div.boxes", { "aria-hidden": "true" });
  const render = keyedList(node, ({ id }) => id, frame, signal);
  const following = new Slot(signal);
  let followed;

  function start(query, stream, running) {
    const sightings = new Sightings();
    const ask = () => get("search", { q: query, stream });
    function hear({ results }) {
      const { age = 0, things = [] } = results[0] ?? {};
      // One with no id is a guess from the picture's regions, and too rough to draw.
      const tracked = things.filter(({ id }) => id !== null);
      sightings.add(now() - age, tracked);
    }
    function draw() {
      node.style.setProperty("--shape", player.shape);
      render(sightings.at(now() - player.lag));
    }
    poll(() => ASKING_SECONDS, ask, hear, running, () => hear({ results: [] }));
    every(DRAWING_SECONDS, draw, running);
    running.addEventListener("abort", () => render([]));
  }

  return {
    node,
    follow(query, stream) {
      const wanted = query && stream ? JSON.stringify([query, stream]) : null;
      if (wanted === followed) return;
      followed = wanted;
      const running = following.renew();
      const whileWatched = (on) => during(watched, (alive) => start(query, stream, alive), on);
      if (wanted) during(wantsBoxes, whileWatched, running);
    },
  };
}

function frame() {
  const node = h("div.box");
  return { node, update: ({ box }) => (node.style.inset = insetOf(box)) };
}
