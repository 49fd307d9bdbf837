// Keep some alerts from being delivered, for a time.

import { send } from "../daemon/api.js";
import { h } from "../lib/dom.js";
import { clock, commaList } from "../lib/format.js";
import { toast } from "../parts/toasts.js";
import { choice } from "./choice.js";
import { field, openForm, textInput } from "./dialog.js";

const LENGTHS = {
  900: "15 minutes",
  3600: "1 hour",
  28800: "8 hours",
  86400: "1 day",
  604800: "1 week",
  until: "Until…",
};

export function openSilenceForm({ rule, stream }) {
  const rules = textInput(rule, { placeholder: "All" });
  const streams = textInput(stream, { placeholder: "All" });
  const tags = textInput("", { placeholder: "Any" });
  const comment = textInput("", { maxlength: 500, placeholder: "Optional" });
  const length = choice(LENGTHS, "3600");
  const end = h("input", { type: "datetime-local" });
  const until = Object.assign(field("Until", end), { hidden: true });
  length.addEventListener("input", () => {
    end.required = length.value === "until";
    until.hidden = !end.required;
  });
  // A name may hold a comma, so one that was not touched is kept whole.
  const listed = (input, given) => (input.value === given ? [given] : commaList(input.value));
  openForm({
    title: "Add a silence",
    action: "Silence",
    build: () => [
      h("p.hint", "Its alerts are kept, but not sent. One that outlasts it is sent when it ends."),
      field("Only these rules", rules),
      h("div.pair", field("Only these streams", streams), field("Only these tags", tags)),
      h("div.pair", field("For", length), until),
      field("Comment", comment),
    ],
    async submit() {
      const silence = await send("POST", "silences", {
        rules: listed(rules, rule),
        streams: listed(streams, stream),
        tags: commaList(tags.value),
        comment: comment.value.trim(),
        ...(end.required ? { ends_at: new Date(end.value) } : { for_seconds: Number(length.value) }),
      });
      toast("good", `Silenced until ${clock(silence.ends_at)}`);
    },
  });
}
