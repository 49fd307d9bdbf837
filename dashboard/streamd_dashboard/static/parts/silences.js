// The list of silences in force.

import { named, send } from "../daemon/api.js";
import { openSilenceForm } from "../forms/silence.js";
import { h, setText } from "../lib/dom.js";
import { capitalised, clock } from "../lib/format.js";
import { places } from "./alert-words.js";
import { button } from "./controls.js";
import { listingCard } from "./listing.js";

export function silencesCard(signal) {
  const empty = "Nothing is silenced.";
  const add = button("plus", "Add silence", () => openSilenceForm({}), ".needs-rules");
  return listingCard("silences", { keyOf: (silence) => silence.id, row, empty, add }, signal);
}

function row({ id }) {
  const [rules, terms] = [h("strong.clipped"), h("span.hint")];
  const fault = h("span.remark", { "data-tone": "bad" });
  const end = button(null, "End", () => send("DELETE", named("silences", id)), ".needs-rules");
  return {
    node: h("li.silence", h("div.facts", rules, terms, fault), end),
    update(silence) {
      const until = silence.ends_at ? clock(silence.ends_at) : "you are away";
      const facts = [places(silence), `until ${until}`, silence.comment];
      setText(rules, silence.rules.join(", ") || "All rules");
      setText(terms, facts.filter(Boolean).join(" · "));
      setText(fault, capitalised(silence.fault ?? ""));
    },
  };
}
