// The first visit: there are no streams yet.

import { may } from "../daemon/session.js";
import { addButtons } from "../forms/stream.js";
import { h } from "../lib/dom.js";
import { notice } from "../parts/controls.js";

export function welcomeView() {
  if (!may("admin")) {
    const why = h("p", "They appear here once an admin has added some.");
    return h("div.lobby", notice("streams", h("h1", "No streams yet"), why));
  }
  return h(
    "div.lobby",
    notice(
      "streams",
      h("h1", "Add your first stream"),
      h(
        "p",
        "Point streamd at a camera, a live stream or a video file. Then type what you want to see.",
      ),
      h("div.tools", addButtons().reverse()),
      h(
        "p.hint",
        "No camera at hand? ",
        h("code", "streamd demo"),
        " starts with sample channels.",
      ),
    ),
  );
}
