// A stream's picture with its name, which leads to its video.

import { link } from "../lib/address.js";
import { h, setText } from "../lib/dom.js";
import { percent } from "../lib/format.js";
import { resultStill } from "../video/still.js";
import { pill, setPill } from "./controls.js";
import { flagOf, remarkOn, setState } from "./stream-state.js";

/** A row for `keyedList`, of `{stream, result}`; there is a result only under a query. */
export function tile({ stream: { name } }, signal) {
  const [picture, state, score] = [resultStill(name, signal), pill(), h("span.score")];
  const label = h("div.line", h("strong.clipped", name), state, score);
  const node = h("li", link("a.tile", { view: "zap", pin: name }, picture.node, label));
  return {
    node,
    update({ stream, result }) {
      picture.follow(result);
      if (flagOf(stream)) setPill(state, "warn", flagOf(stream));
      else setState(state, stream.state).hidden = Boolean(result) && stream.state === "live";
      setText(score, result ? percent(result.score) : "");
      node.classList.toggle("match", Boolean(result?.match));
      node.title = remarkOn(stream) ?? "";
    },
  };
}
