// The last minute of each stream's score, and the small chart that shows it.

import { svg } from "../lib/dom.js";
import { now } from "../lib/lifetime.js";

const SECONDS = 60;
const LONGEST_GAP_SECONDS = 5; // Across a longer one, nobody knows what the score was.
const HEIGHT = 20;

export class Traces {
  #points = new Map();

  add(results) {
    for (const { stream, score } of results) {
      this.#points.set(stream, [...this.of(stream), { at: now(), score }]);
    }
    for (const [stream, points] of this.#points) {
      while (points.length && now() - points[0].at > SECONDS) points.shift();
      if (!points.length) this.#points.delete(stream);
    }
  }

  of(stream) {
    return this.#points.get(stream) ?? [];
  }
}

/** Returns `{node, show(points)}`. The dashed line is the score from which a stream matches. */
export function traceChart() {
  const [area, line] = ["area", "line"].map((name) => svg("path", { class: name }));
  const node = svg(
    "svg",
    {
      class: "trace",
      viewBox: `0 0 ${SECONDS} ${HEIGHT}`,
      preserveAspectRatio: "none",
      "aria-hidden": "true",
    },
    svg("path", { class: "mark", d: `M0 ${HEIGHT / 2}H${SECONDS}` }),
    area,
    line,
  );
  const x = ({ at }) => (SECONDS - (now() - at)).toFixed(1);
  const path = (run) =>
    run.map((point) => `${x(point)} ${(HEIGHT * (1 - point.score)).toFixed(1)}`).join("L");
  return {
    node,
    show(points) {
      const runs = unbroken(points);
      line.setAttribute("d", runs.map((run) => `M${path(run)}h0`).join(""));
      area.setAttribute("d", runs.map((run) => `M${path(run)}V${HEIGHT}H${x(run[0])}z`).join(""));
    },
  };
}

function unbroken(points) {
  const runs = [];
  points.forEach((point, index) => {
    if (!index || point.at - points[index - 1].at > LONGEST_GAP_SECONDS) runs.push([]);
    runs.at(-1).push(point);
  });
  return runs;
}
