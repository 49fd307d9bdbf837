// What a press of a button does: it runs once, and its failure is shown.

import { toastFault } from "./toasts.js";

/** An event handler that ignores its control until the promise that `work` returns has settled. */
export function action(work, onFault = toastFault) {
  return async (event) => {
    const control = event.currentTarget;
    if (control.ariaBusy) return;
    try {
      const pending = work(event);
      if (pending instanceof Promise) control.ariaBusy = "true";
      await pending;
    } catch (error) {
      onFault(error);
    }
    control.ariaBusy = null;
  };
}

// The daemon often answers between the halves of a double click. The second half would then run
// the action again, or press whatever has taken the button's place.
function ignoreSecondClick(event) {
  if (event.detail < 2 || !event.target.closest("button, a")) return;
  event.preventDefault();
  event.stopPropagation();
}

addEventListener("click", ignoreSecondClick, { capture: true });
