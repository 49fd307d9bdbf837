// Brief messages in the corner.

import { h } from "../lib/dom.js";
import { capitalised } from "../lib/format.js";
import { sleep } from "../lib/lifetime.js";

const SECONDS = 6;
const MOST = 3;

export function toast(tone, ...content) {
  const list = document.getElementById("toasts");
  const node = h("div.toast", { "data-tone": tone }, ...content);
  list.append(node);
  list.togglePopover(false); // Shown anew, it comes above any open dialog.
  list.togglePopover(true);
  if (list.children.length > MOST) list.firstChild.remove();
  sleep(SECONDS).then(() => node.remove());
}

export const toastFault = (error) => toast("bad", capitalised(error.message));
