// The list of silences in force.

import { named, send } from "../daemon/api.js";
import { openSilenceForm } from "../forms/silence.js";
import { h } from "../lib/dom.js";
import { clock } from "../lib/format.js";
import { places } from "./alert-words.js";
import { button } from "./controls.js";
import { listingCard } from "./listing.js";
import { toastFault } from "./toasts.js";

export function silencesCard(signal) {
  const empty = "Nothing is silenced.";
  const add = button("plus", "Add silence", () => openSilenceForm({}), ".needs-rules");
  return listingCard("silences", { keyOf: (silence) => silence.id, row, empty, add }, signal);
}

function row(silence) {
  const end = () => {
    node.hidden = true;
    send("DELETE", named("silences", silence.id)).catch((error) => {
      node.hidden = false;
      toastFault(error);
    });
  };
  const terms = [places(silence), `until ${clock(silence.ends_at)}`, silence.comment];
  const node = h(
    "li.silence",
    h(
      "div.facts",
      h("strong.clipped", silence.rules.join(", ") || "All rules"),
      h("span.hint", terms.filter(Boolean).join(" · ")),
    ),
    button(null, "End", end, ".needs-rules"),
  );
  return { node };
}
