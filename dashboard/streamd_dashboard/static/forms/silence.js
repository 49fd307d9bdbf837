// Keep some alerts from being delivered, for a time.

import { send } from "../daemon/api.js";
import { h } from "../lib/dom.js";
import { clock } from "../lib/format.js";
import { toast } from "../parts/toasts.js";
import { openForm } from "./dialog.js";
import { choice, field, listField, scopeFields, textInput } from "./fields.js";

const LENGTHS = {
  900: "15 minutes",
  3600: "1 hour",
  28800: "8 hours",
  86400: "1 day",
  604800: "1 week",
  until: "Until…",
};

export function openSilenceForm({ rule, stream }) {
  const rules = listField("Rules", rule && [rule], [], { name: "rules", placeholder: "All" });
  const scope = scopeFields({ streams: stream && [stream] });
  const comment = textInput("", { name: "comment", maxlength: 500, placeholder: "Optional" });
  const length = choice(LENGTHS, "3600");
  const end = h("input", { name: "ends_at", type: "datetime-local" });
  const until = Object.assign(field("Until", end), { hidden: true });
  length.addEventListener("input", () => {
    end.required = length.value === "until";
    until.hidden = !end.required;
  });
  openForm({
    title: "Add a silence",
    action: "Silence",
    build: () => [
      h("p.hint", "Its alerts are kept, but not sent. One that outlasts it is sent when it ends."),
      rules.node,
      scope.node,
      h("div.pair", field("For", length), until),
      field("Comment", comment),
    ],
    async submit() {
      const silence = await send("POST", "silences", {
        rules: rules.value(),
        ...scope.value(),
        comment: comment.value.trim(),
        ...(end.required ? { ends_at: new Date(end.value) } : { for_seconds: Number(length.value) }),
      });
      if (silence.fault) toast("warn", `The silence is saved, but ${silence.fault}`);
      else toast("good", `Silenced until ${clock(silence.ends_at)}`);
    },
  });
}
