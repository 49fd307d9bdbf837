// Describe a concept, so that its name can stand in any query.

import { get, named, send } from "../daemon/api.js";
import { go, link } from "../lib/address.js";
import { h, keyedList, setText } from "../lib/dom.js";
import { quoted } from "../lib/format.js";
import { iconButton } from "../parts/controls.js";
import { confirmRemoval, openForm } from "./dialog.js";
import { faultLine } from "./faults.js";
import { field, textInput } from "./fields.js";

const HELP =
  "List attributes, as in “2*striped, four legs, no horns”. Or add and take away phrases and " +
  "examples, as in “like:ID - day + night”.";

export function openConceptForm() {
  const name = textInput("", { name: "name", required: true, maxlength: 64, placeholder: "zebra" });
  const description = textInput("", {
    name: "description",
    required: true,
    placeholder: "striped, horse-like",
  });
  const [list, fault] = [h("ul.rows", { "aria-label": "Concepts" }), faultLine()];
  let render;

  async function refresh() {
    fault.clear();
    render((await get("concepts")).descriptions);
  }

  function row(concept) {
    const path = named("concepts", concept.name);
    const words = h("span.hint");
    const title = link("a", { view: "zap", query: concept.name }, h("strong", concept.name));
    title.addEventListener("click", () => list.closest("dialog").close());
    const edit = () => {
      [name.value, description.value] = [concept.name, concept.description];
      description.focus();
    };
    const remove = () =>
      confirmRemoval(
        concept.name,
        `Its description, ${quoted(concept.description)}, is deleted. ` +
          `In a query, ${quoted(concept.name)} will then mean only its own words.`,
        ({ force }) => send("DELETE", path, undefined, { force }).then(refresh),
      );
    const actions = h(
      "div.actions",
      iconButton("edit", `Edit ${concept.name}`, edit),
      iconButton("remove", `Remove ${concept.name}`, remove),
    );
    return {
      node: h("li", h("div.facts", title, words), actions),
      update: (latest) => setText(words, (concept = latest).description),
    };
  }

  openForm({
    title: "Describe a concept",
    action: "Save concept",
    build(signal) {
      render = keyedList(list, (concept) => concept.name, row, signal);
      refresh().catch(fault.show);
      return [field("Name", name), field("Description", description, HELP), list, fault.node];
    },
    async submit({ force }) {
      const concept = { name: name.value, description: description.value };
      go({ view: "zap", query: (await send("POST", "concepts", concept, { force })).name });
    },
  });
}
