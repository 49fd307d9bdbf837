// The streams and the workers, kept fresh for every view.

import { during, Slot } from "../lib/lifetime.js";
import { Observable } from "../lib/observable.js";
import { get, send } from "./api.js";
import { watched } from "./connection.js";
import { pauseFor, poll } from "./polling.js";

/** By name, in the order of their names; null until the first answer. */
export const streams = new Observable(null);
/** Null until the first answer. */
export const workers = new Observable(null);
/** Why no worker can start, if none can. */
export const workerFault = new Observable(null);

const byName = new Intl.Collator(undefined, { numeric: true });
let askNow = () => {};

export const isLive = (name) => streams.value?.get(name)?.state === "live";

export function followFleet() {
  const seconds = () => 1 + pauseFor(streams.value?.size ?? 0);
  const ask = () => Promise.all([get("streams"), get("workers")]);
  during(watched, (signal) => {
    const polling = new Slot(signal);
    askNow = () => poll(seconds, ask, hear, polling.renew());
    askNow();
  });
}

function hear([streamList, workerList]) {
  const sorted = streamList.streams.sort((a, b) => byName.compare(a.name, b.name));
  streams.set(new Map(sorted.map((stream) => [stream.name, stream])));
  workerFault.set(workerList.fault);
  workers.set(workerList.workers);
}

/** Takes the arguments of `send`, and shows the outcome at once. */
export async function changeStreams(...change) {
  const answer = await send(...change);
  askNow();
  return answer;
}

export function allTags() {
  const tags = new Set([...streams.value.values()].flatMap((stream) => stream.tags));
  return [...tags].sort(byName.compare);
}
