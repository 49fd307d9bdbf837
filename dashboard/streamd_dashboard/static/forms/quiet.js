// The part of a rule's form that keeps it from alerting too often, or at the wrong hours.

import { h } from "../lib/dom.js";
import { field, textInput } from "./dialog.js";

export function quietFields({ cooldown_seconds: cooldown = 0, hours: given, time_zone: named }) {
  const seconds = h("input", { type: "number", min: 0, max: 86400, step: "any", value: cooldown });
  const hours = textInput(given, { placeholder: "Always" });
  const zone = textInput(named ?? Intl.DateTimeFormat().resolvedOptions().timeZone, {
    list: "time-zones",
  });
  const zones = Intl.supportedValuesOf("timeZone").map((value) => h("option", { value }));
  return {
    node: h(
      "details",
      { open: Boolean(cooldown || given) },
      h("summary", "Cool-down and hours"),
      h(
        "div.pair",
        field("Hours", hours, "Such as mon-fri 22:00-06:00; sat,sun"),
        field("Time zone", zone),
      ),
      h("div.pair", field("Cool-down", seconds, "The least seconds between alerts on one stream.")),
      h("datalist", { id: "time-zones" }, zones),
    ),
    value: () => ({
      cooldown_seconds: Number(seconds.value),
      hours: hours.value.trim() || null,
      time_zone: hours.value.trim() ? zone.value.trim() : null,
    }),
  };
}
