// The inputs that forms are made of.

import { allTags, streams } from "../daemon/fleet.js";
import { h } from "../lib/dom.js";
import { commaList } from "../lib/format.js";

let lastId = 0;

export function field(label, control, hint) {
  const id = (control.id = `field-${++lastId}`);
  if (hint) control.setAttribute("aria-describedby", `${id}-hint`);
  return h(
    "div.field",
    h("label", { for: id }, label),
    control,
    hint && h("span.hint", { id: `${id}-hint` }, hint),
  );
}

export function textInput(value, attributes) {
  return h("input", {
    type: "text",
    value,
    autocomplete: "off",
    autocapitalize: "none",
    spellcheck: "false",
    ...attributes,
  });
}

export const numberInput = (value, attributes) =>
  h("input", { type: "number", min: 0, step: "any", value, ...attributes });

/** `labels` maps each value to what is shown for it. */
export function choice(labels, chosen = Object.keys(labels)[0]) {
  const options = Object.entries(labels).map(([value, label]) => h("option", { value }, label));
  return Object.assign(h("select", options), { value: chosen });
}

/** Has the field's input offer these as it is typed in. */
export function offering(values, node) {
  const id = `offers-${++lastId}`;
  node.querySelector("input").setAttribute("list", id);
  const options = values.map((value) => h("option", { value }));
  node.append(h("datalist", { id }, options));
  return node;
}

/** Names between commas. A name may hold a comma, so a list that was not touched is kept whole. */
export function listField(label, names = [], known = []) {
  const input = textInput(names.join(", "), { placeholder: "All" });
  return {
    node: offering(known, field(label, input)),
    value: () => (input.value === input.defaultValue ? names : commaList(input.value)),
  };
}

/** The streams and tags that a rule or a silence covers. */
export function scopeFields(scope) {
  const named = listField("Only these streams", scope.streams, [...streams.value.keys()]);
  const tagged = listField("Only these tags", scope.tags, allTags());
  return {
    node: h("div.pair", named.node, tagged.node),
    value: () => ({ streams: named.value(), tags: tagged.value() }),
  };
}
