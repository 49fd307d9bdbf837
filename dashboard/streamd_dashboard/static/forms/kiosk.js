// Choose the queries of a kiosk.

import { go, MOST_KIOSK_QUERIES } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { field, openForm, textInput } from "./dialog.js";

export function openKioskForm(queries) {
  const inputs = Array.from({ length: MOST_KIOSK_QUERIES }, (_, index) =>
    textInput(queries[index], { required: !index }),
  );
  openForm({
    title: "Kiosk",
    action: "Open kiosk",
    build: () => [
      h(
        "p.hint",
        "Fills a wall screen with up to four queries side by side. Its address can be bookmarked.",
      ),
      inputs.map((input, index) => field(`Query ${index + 1}`, input)),
    ],
    submit: () => go({ view: "kiosk", queries: inputs.map((input) => input.value.trim()) }),
  });
}
