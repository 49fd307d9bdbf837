// Brief messages in the corner.

import { h } from "../lib/dom.js";
import { capitalised } from "../lib/format.js";
import { sleep } from "../lib/lifetime.js";

const SECONDS = 6;
const MOST = 3;

export async function toast(tone, ...content) {
  const shelf = document.getElementById("toasts");
  const node = h("div.toast", { "data-tone": tone }, ...content);
  shelf.append(node);
  shelf.togglePopover(false); // Shown anew, it comes above any open dialog.
  shelf.togglePopover(true);
  if (shelf.children.length > MOST) shelf.firstChild.remove();
  await sleep(SECONDS);
  node.remove();
}

export const toastFault = (error) => toast("bad", capitalised(error.message));
