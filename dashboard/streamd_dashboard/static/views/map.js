// Map: the streams, or one stream's scenes, laid out by likeness.

import { apiUrl, get, named } from "../daemon/api.js";
import { streams } from "../daemon/fleet.js";
import { openPlace } from "../forms/place.js";
import { address, go } from "../lib/address.js";
import { fill, h, setText } from "../lib/dom.js";
import { capitalised, clock, count, percent, quoted } from "../lib/format.js";
import { sleep, Slot } from "../lib/lifetime.js";
import { button, viewHeader } from "../parts/controls.js";
import { openSceneNamed } from "../parts/scenes.js";

const RESCORING_SECONDS = 3;
const GOLDEN_ANGLE = 137.5; // Keeps any number of hues apart.

export function mapView(signal) {
  const [summary, grid] = [h("p.hint", { role: "status" }), h("div.map")];
  const legend = h("div.chips.legend", { role: "group", "aria-label": "Clusters" });
  const choice = h("select", { "aria-label": "What to lay out" });
  choice.addEventListener("change", () => go({ stream: choice.value }));
  const following = new Slot(signal);
  let [map, layout, chosen] = [null, "", null];

  function light() {
    const { query } = address.value;
    map.places.forEach((place, index) => {
      const node = grid.children[index];
      const [picture, src] = [node.firstChild, pictureOf(place)];
      if (picture.src !== src) picture.src = src;
      const isWanted = (!query || place.match) && [null, place.cluster].includes(chosen);
      node.classList.toggle("dim", !isWanted);
      node.classList.toggle("lit", place.match);
      const score = place.score === null ? "" : `, ${percent(place.score)}`;
      node.title = node.ariaLabel = `${labelOf(place)}: ${map.clusters[place.cluster]}${score}`;
    });
    [...legend.children].forEach((chip, cluster) => (chip.ariaPressed = String(cluster === chosen)));
    setText(summary, describe(map, address.value));
  }

  function clusterChip(name, cluster) {
    const choose = () => {
      chosen = chosen === cluster ? null : cluster;
      light();
    };
    return coloured(button(null, name, choose, ".chip.cluster"), cluster);
  }

  function draw(drawn) {
    map = drawn;
    const shape = JSON.stringify(map.places.map(({ score, match, ...rest }) => rest));
    if (shape !== layout) {
      [layout, chosen] = [shape, null];
      grid.style.setProperty("--columns", Math.max(0, ...map.places.map((it) => it.column)) + 1);
      fill(grid, map.places.map(placeTile));
      fill(legend, map.clusters.map(clusterChip));
    }
    light();
  }

  async function follow(fresh) {
    const [{ query, stream }, running] = [address.value, following.renew()];
    setText(summary, "Laying it out…");
    do {
      try {
        const drawn = await get("map", { q: query, stream, fresh });
        if (!running.aborted) draw(drawn);
      } catch (error) {
        if (!running.aborted) setText(summary, capitalised(error.message));
      }
      fresh = false;
      await sleep(RESCORING_SECONDS, running);
    } while (query && !stream && !running.aborted);
  }

  address.watch(({ stream }) => {
    const names = [...new Set([stream, ...streams.value.keys()])].filter(Boolean).sort();
    const option = (name) => h("option", { value: name }, name ? `Scenes of ${name}` : "All streams");
    fill(choice, ["", ...names].map(option)).value = stream;
    follow(false);
  }, signal);
  const redraw = button(null, "Redraw", () => follow(true));
  return h("div", viewHeader("Map", summary, choice, redraw), legend, grid);
}

const labelOf = (place) => (place.scene ? clock(place.started_at) : place.stream);

function coloured(node, cluster) {
  node.style.setProperty("--hue", cluster * GOLDEN_ANGLE);
  return node;
}

const stillOf = ({ stream }) =>
  apiUrl(`${named("streams", stream)}/still`, { width: 320, missing_ok: true });

/** What was laid out, since a stream may have moved on. One that matches shows why it does now. */
function pictureOf(place) {
  const scene = place.scene ?? (!place.match && place.pictured_by);
  return String(scene ? apiUrl(`${named("history/scenes", scene)}/thumbnail`) : stillOf(place));
}

function placeTile(place) {
  const picture = h("img", { alt: "", loading: "lazy" });
  picture.onload = picture.onerror = ({ type }) => (picture.style.opacity = type === "error" ? 0 : "");
  const onclick = () =>
    place.scene ? openSceneNamed(place.scene) : openPlace(place, stillOf(place));
  const node = h("button.place", { type: "button", onclick }, picture, h("span.clipped", labelOf(place)));
  node.style.gridArea = `${place.row + 1} / ${place.column + 1}`;
  return coloured(node, place.cluster);
}

function describe({ places }, { query, stream }) {
  if (!places.length) return stream ? `History has no scene of ${stream}` : "No stream is live";
  const total = count(places.length, stream ? "scene" : "stream");
  const matching = places.filter((place) => place.match).length;
  return query ? `${total} · ${matching || "none"} with ${quoted(query)}` : `${total}, alike ones together`;
}
