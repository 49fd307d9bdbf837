// The streams that rank next. Choosing one pins it.

import { link } from "../lib/address.js";
import { h, inOrderOf, isHeld, keyedList, setText } from "../lib/dom.js";
import { percent } from "../lib/format.js";
import { resultStill } from "../video/still.js";
import { card } from "./controls.js";
import { traceChart } from "./traces.js";

const MOST = 6;
const streamOf = (result) => result.stream;

/** Returns `{node, show(results)}`. With no traces, there is no query, and so no scores. */
export function runners(traces, signal) {
  const list = h("ol.runners");
  const none = h("p.hint", { hidden: true }, "No other stream is live.");
  const render = keyedList(
    list,
    streamOf,
    (result, alive) => runner(result.stream, traces, alive),
    signal,
  );
  let shown = [];
  return {
    node: card(traces ? "Runners-up" : "Also live", list, none),
    show(results) {
      const ordered = isHeld(list) || !traces ? inOrderOf(shown, results, streamOf) : results;
      render((shown = ordered.slice(0, MOST)));
      none.hidden = shown.length > 0;
    },
  };
}

function runner(stream, traces, signal) {
  const [score, concepts, chart] = [h("span.score"), h("span.hint.clipped"), traceChart()];
  const picture = resultStill(stream, signal);
  const facts = h(
    "div.facts",
    h("div.line", h("strong.clipped", stream), score),
    concepts,
    traces && chart.node,
  );
  const node = h("li", link("a.runner", { pin: stream }, picture.node, facts));
  return {
    node,
    update(result) {
      picture.follow(result);
      setText(
        concepts,
        result.concepts
          .slice(0, 2)
          .map((concept) => concept.name)
          .join(", "),
      );
      if (!traces) return;
      node.classList.toggle("match", result.match);
      setText(score, percent(result.score));
      chart.show(traces.of(stream));
    },
  };
}
