// What narrows History: every filter that is in force shows here.

import { get } from "../daemon/api.js";
import { allTags, streams } from "../daemon/fleet.js";
import { forgotten } from "../forms/forget.js";
import { address, go } from "../lib/address.js";
import { fill, h } from "../lib/dom.js";
import { clock } from "../lib/format.js";
import { Observable } from "../lib/observable.js";
import { chooser } from "./chooser.js";
import { button } from "./controls.js";

const PERIODS = { "": "Any time", "1h": "Past hour", "1d": "Past day", "7d": "Past week" };
const ORDERS = { "": "Best first", newest: "Newest first" };

const isDate = (text) => /^\d{4}-/.test(text) && Date.parse(text);
const momentOf = (text) => (isDate(text) ? clock(text) : `${text} ago`);

/** Such as " from 10:00 to 10:05", or nothing. */
export const periodWords = ({ since, until }) =>
  (since && ` from ${momentOf(since)}`) + (until && ` up to ${momentOf(until)}`);

/** An observable of names and their labels: the streams, then the removed ones that have a past. */
export function streamsWithPast(signal) {
  const labelled = (removed) => [
    ...[...streams.value.keys()].map((name) => [name, name]),
    ...removed.map((name) => [name, `${name} (removed)`]),
  ];
  const choices = new Observable(labelled([]));
  const hear = ({ removed }) => choices.set(labelled(removed));
  forgotten.watch(() => get("history/usage").then(hear, () => {}), signal);
  return choices;
}

/** A list for each part of the address. */
export function pastChoosers(signal) {
  const known = streamsWithPast(signal);
  const tags = () => allTags().map((tag) => [tag, tag]);
  const period = chooser("Period", () => Object.entries(PERIODS), (since) => ({ since, until: "" }));
  const stream = chooser(
    "Stream",
    () => [["", "All streams"], ...known.value],
    (name) => ({ stream: name, tag: "" }),
  );
  const tag = chooser(
    "Tag",
    () => [["", "All tags"], ...tags()],
    (name) => ({ tag: name, stream: "" }),
  );
  const order = chooser("Order", () => Object.entries(ORDERS), (name) => ({ order: name }));
  function update() {
    const asked = address.value;
    period.show(isListed(asked) ? asked.since : "Chosen period");
    stream.show(asked.stream);
    tag.show(asked.tag);
    order.show(asked.order === "newest" ? "newest" : "");
    order.node.hidden = !asked.query;
  }
  for (const each of [address, known]) each.watch(update, signal);
  return [period, stream, tag, order].map(({ node }) => node);
}

/** A chip for each end of a period that the list cannot name. A click lifts it. */
export function periodChips(signal) {
  const node = h("div.chips", { role: "group", "aria-label": "Chosen period" });
  const chip = (part, words, value) =>
    value && button("close", `${words} ${momentOf(value)}`, () => go({ [part]: "" }), ".chip");
  address.watch((asked) => {
    const chips = [chip("since", "From", asked.since), chip("until", "Up to", asked.until)];
    fill(node, !isListed(asked) && chips);
  }, signal);
  return node;
}

const isListed = ({ since, until }) => Object.hasOwn(PERIODS, since) && !until;
