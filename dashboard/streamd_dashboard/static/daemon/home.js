// The home or away switch, which Home Assistant or another page may flip at any time.

import { Observable } from "../lib/observable.js";
import { get, send } from "./api.js";
import { keepFresh } from "./polling.js";

const POLL_SECONDS = 3;

/** `{state, since, rules, streams, tags, fault}`, or null until it is known. */
export const home = new Observable(null);

export const changeHome = (change) => send("PATCH", "home", change);

export function followHome() {
  const hear = (answer) => JSON.stringify(answer) === JSON.stringify(home.value) || home.set(answer);
  keepFresh(() => POLL_SECONDS, () => get("home"), hear);
}
