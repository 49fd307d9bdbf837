// Deleting a period of a stream's history.

import { apiUrl, request } from "../daemon/api.js";
import { h } from "../lib/dom.js";
import { clock, duration } from "../lib/format.js";
import { Observable } from "../lib/observable.js";
import { toast } from "../parts/toasts.js";
import { openForm } from "./dialog.js";

/** Counts the deletions, so that what shows history can load it again. */
export const forgotten = new Observable(0);

export function confirmForgetting({ stream, since, until }, offersAll = false) {
  const whole = h("input", { type: "checkbox" });
  const period = `${duration(since, until)} from ${clock(since)} to ${clock(until)}`;
  openForm({
    title: `Forget ${stream}?`,
    action: "Forget",
    look: ".danger",
    build: () => [
      h("p", `The ${period} will be deleted for good.`),
      h("p.hint", "So will its video, and the pictures and clips of its alerts then, unless they are starred."),
      offersAll && h("label.line", whole, "And all the rest of its history"),
    ],
    async submit() {
      const asked = whole.checked ? { stream } : { stream, since, until };
      await request(apiUrl("history", asked), { method: "DELETE" });
      toast("good", `Deleted from the history of ${stream}`);
      forgotten.set(forgotten.value + 1);
    },
  });
}
