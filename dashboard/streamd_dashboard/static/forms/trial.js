// Try it: a source's picture or fault, before it is saved.

import { send } from "../daemon/api.js";
import { fill, h } from "../lib/dom.js";
import { capitalised, videoFormat } from "../lib/format.js";
import { button, pill } from "../parts/controls.js";
import { inFormWords, invalidField, pointAt } from "./faults.js";

/** Returns `{nodes, forget()}`. `read()` gives the request, and `forget` says that it has changed. */
export function sourceTrial(read) {
  const outcome = h("div.trial", { role: "status" });
  let abandon;

  function show(...content) {
    fill(outcome, content).scrollIntoView({ block: "nearest" });
  }

  function complain({ message, control }) {
    show(h("p.fault", capitalised(message)));
    if (control) pointAt(control);
  }

  async function attempt() {
    const form = outcome.closest("form");
    const invalid = invalidField(form);
    if (invalid) return complain(invalid);
    show(h("p.hint", "Connecting…"));
    const trial = await Promise.race([
      send("POST", "trials", read()).catch((error) => ({ reason: error.message })),
      new Promise((resolve) => (abandon = resolve)),
    ]);
    if (!trial) return;
    if (!trial.ok) return complain(inFormWords(form, trial.reason));
    const picture = h("img", { src: trial.picture, alt: "The stream's picture" });
    await picture.decode();
    show(picture, h("div.line", pill("good", "It works"), h("span.hint", videoFormat(trial))));
  }

  return {
    nodes: [h("div", button("play", "Try it", attempt)), outcome],
    forget() {
      abandon?.();
      fill(outcome);
    },
  };
}
