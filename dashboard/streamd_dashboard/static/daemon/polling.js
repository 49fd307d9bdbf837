// Asks the daemon again and again, one request at a time, and notes when answers stop coming.

import { sleep } from "../lib/lifetime.js";
import { Observable } from "../lib/observable.js";

/** Why something on screen is not being refreshed, or null. */
export const pollingFault = new Observable(null);
const faults = new Map();

function note(poller, fault) {
  if (fault) faults.set(poller, fault);
  else faults.delete(poller);
  pollingFault.set(faults.values().next().value ?? null);
}

/** `seconds()` gives the pause between an answer and the next request. */
export async function poll(seconds, ask, hear, signal) {
  while (!signal.aborted) {
    const { answer, fault } = await ask().then(
      (answer) => ({ answer }),
      (error) => ({ fault: error.message }),
    );
    if (signal.aborted) break;
    note(ask, fault);
    if (!fault) hear(answer);
    await sleep(seconds(), signal);
  }
  note(ask, null);
}

/** A long list is asked for less often, so that an open page costs the daemon little. */
export const pauseFor = (items) => 1 + items / 250;
