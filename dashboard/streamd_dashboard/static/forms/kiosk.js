// Choose the queries of a kiosk.

import { allTags } from "../daemon/fleet.js";
import { go, MOST_KIOSK_QUERIES } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { openForm } from "./dialog.js";
import { field, offering, textInput } from "./fields.js";

export function openKioskForm(queries, tag = "") {
  const inputs = Array.from({ length: MOST_KIOSK_QUERIES }, (_, index) =>
    textInput(queries[index], { required: !index }),
  );
  const tagged = textInput(tag, { placeholder: "All streams" });
  const valueOf = (input) => input.value.trim();
  openForm({
    title: "Kiosk",
    action: "Open kiosk",
    build: () => [
      h(
        "p.hint",
        "Fills a wall screen with up to four queries side by side. Its address can be bookmarked.",
      ),
      inputs.map((input, index) => field(`Query ${index + 1}`, input)),
      offering(allTags(), field("Only this tag", tagged)),
    ],
    submit: () => go({ view: "kiosk", queries: inputs.map(valueOf), tag: valueOf(tagged) }),
  });
}
