// The list of silences in force.

import { get, named, send } from "../daemon/api.js";
import { watched } from "../daemon/connection.js";
import { pauseFor, poll } from "../daemon/polling.js";
import { openSilenceForm } from "../forms/silence.js";
import { h, keyedList } from "../lib/dom.js";
import { clock } from "../lib/format.js";
import { during } from "../lib/lifetime.js";
import { places } from "./alert-words.js";
import { button, card } from "./controls.js";
import { toastFault } from "./toasts.js";

export function silencesCard(signal) {
  const list = h("ul.rows");
  const none = h("p.hint", { hidden: true }, "Nothing is silenced.");
  const render = keyedList(list, (silence) => silence.id, row, signal);
  const show = ({ silences }) => {
    render(silences);
    none.hidden = silences.length > 0;
  };
  const seconds = () => 1 + pauseFor(list.children.length);
  during(watched, (running) => poll(seconds, () => get("silences"), show, running), signal);
  const add = button("plus", "Add silence", () => openSilenceForm({}), ".needs-rules");
  return card("Silences", list, none, add);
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
