// Where a query's subject is, in an alert's picture or a stream's still.

import { get, named } from "../daemon/api.js";
import { fill, h } from "../lib/dom.js";
import { capitalised, percent } from "../lib/format.js";
import { pill } from "../parts/controls.js";
import { openDialog } from "./dialog.js";

export const showWhereInAlert = (alert) => show(named("alerts", alert.id), alert.query);

export const showWhereOnStream = (name, query) => show(named("streams", name), query);

function verdict({ part, box, score }) {
  return box ? pill("good", `${part}: ${percent(score)}`) : pill("plain", `${part}: not found`);
}

function show(path, query) {
  const waiting = h("p.hint", "Looking…");
  const outcome = h("div.where", { role: "status" }, waiting);
  openDialog(`Where is “${query}”?`, () => outcome);
  get(`${path}/where`, { q: query }).then(
    ({ picture, places }) =>
      fill(
        outcome,
        h("img", { src: picture, alt: "The picture, with a frame around what was found" }),
        h("div.line", places.map(verdict)),
      ),
    (error) => fill(outcome, h("p.fault", capitalised(error.message))),
  );
}
