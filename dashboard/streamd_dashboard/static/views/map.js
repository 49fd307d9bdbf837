// Map: the streams, or one stream's scenes, laid out by likeness.

import { apiUrl, get, named } from "../daemon/api.js";
import { forgotten } from "../forms/forget.js";
import { openPlace } from "../forms/place.js";
import { address, go } from "../lib/address.js";
import { fill, h, keyedList, setText } from "../lib/dom.js";
import { capitalised, clock, count, percent, quoted } from "../lib/format.js";
import { sleep, Slot } from "../lib/lifetime.js";
import { button, viewHeader } from "../parts/controls.js";
import { streamsWithPast } from "../parts/past-filters.js";
import { openSceneNamed } from "../parts/scenes.js";
import { resultStill } from "../video/still.js";

const RESCORING_SECONDS = 3;
const GOLDEN_ANGLE = 137.5; // Keeps any number of hues apart.

export function mapView(signal) {
  const [summary, grid] = [h("p.hint", { role: "status" }), h("div.map")];
  const legend = h("div.chips.clusters", { role: "group", "aria-label": "Clusters" });
  const choice = h("select", { "aria-label": "What to lay out" });
  choice.addEventListener("change", () => go({ stream: choice.value }));
  const following = new Slot(signal);
  const showPlaces = keyedList(grid, (place) => place.scene ?? place.stream, placeTile, signal);
  let [map, chosen, drawnOf] = [null, null, null];

  function light() {
    const { query } = address.value;
    showPlaces(
      map.places.map((place) => ({
        ...place,
        group: map.clusters[place.cluster],
        isWanted: (!query || place.match) && [null, place.cluster].includes(chosen),
      })),
    );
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
    if (String(drawn.clusters) !== String(map?.clusters)) {
      chosen = null;
      fill(legend, drawn.clusters.map(clusterChip));
    }
    map = drawn;
    grid.style.setProperty("--columns", Math.max(0, ...map.places.map((it) => it.column)) + 1);
    light();
  }

  async function follow(fresh) {
    const [{ query, stream }, running] = [address.value, following.renew()];
    let isFirst = true;
    setText(summary, "Laying it out…");
    do {
      try {
        const drawn = await get("map", { q: query, stream, fresh });
        if (running.aborted) return;
        draw(drawn);
        if (isFirst) grid.querySelector(".lit")?.scrollIntoView({ block: "nearest", inline: "nearest" });
      } catch (error) {
        if (!running.aborted) setText(summary, capitalised(error.message));
      }
      fresh = isFirst = false;
      await sleep(RESCORING_SECONDS, running);
    } while (query && !stream && !running.aborted);
  }

  const known = streamsWithPast(signal);
  function offerStreams() {
    const { stream } = address.value;
    const labels = new Map([["", ""], [stream, stream], ...known.value]);
    const option = ([value, label]) => h("option", { value }, value ? `Scenes of ${label}` : "All streams");
    fill(choice, [...labels].sort().map(option)).value = stream;
  }

  for (const each of [address, known]) each.watch(offerStreams, signal);
  address.watch(({ view, stream }) => {
    if (view === "map") follow(stream !== drawnOf); // A new query moves nothing.
    drawnOf = stream;
  }, signal);
  forgotten.onChange(() => follow(false), signal);
  const redraw = button(null, "Redraw", () => void follow(true));
  return h("div", viewHeader("Map", summary, choice, redraw), legend, grid);
}

function coloured(node, cluster) {
  node.style.setProperty("--hue", cluster * GOLDEN_ANGLE);
  return node;
}

function scenePicture(scene) {
  const src = apiUrl(`${named("history/scenes", scene)}/thumbnail`);
  const node = h("img", { src, alt: "", loading: "lazy", onerror: () => (node.hidden = true) });
  return { node };
}

function placeTile({ scene, stream, started_at: start }, signal) {
  const picture = scene ? scenePicture(scene) : resultStill(stream, signal);
  const label = scene ? clock(start) : stream;
  const onclick = () => (scene ? openSceneNamed(scene) : openPlace(stream));
  const node = h("button.place", { type: "button", onclick }, picture.node, h("span.clipped", label));
  function update({ row, column, cluster, group, score, match, isWanted }) {
    picture.follow?.({ match, concepts: [] });
    coloured(node, cluster).style.gridArea = `${row + 1} / ${column + 1}`;
    node.classList.toggle("dim", !isWanted);
    node.classList.toggle("lit", match);
    node.title = node.ariaLabel = `${label}: ${group}${score === null ? "" : `, ${percent(score)}`}`;
  }
  return { node, update };
}

function describe({ places, total, more_matches: hasMore }, { query, stream }) {
  if (!places.length) return stream ? `History has no scene of ${stream}` : "No stream is live";
  const part = total > places.length ? `${places.length.toLocaleString()} of ` : "";
  const drawn = part + count(total, stream ? "scene" : "stream");
  if (!query) return `${drawn}, alike ones together`;
  const matching = places.filter((place) => place.match).length;
  return `${drawn} · ${hasMore ? "over " : ""}${matching || "none"} with ${quoted(query)}`;
}
