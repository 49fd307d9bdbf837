// The buttons by which a picture becomes an example, or teaches a rule.

import { addAnswer, addExample, undoAnswer } from "../daemon/teaching.js";
import { openTeaching } from "../forms/teaching.js";
import { address, go } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { button, iconButton } from "./controls.js";
import { toastFault } from "./toasts.js";

const ONLY_EXAMPLES = /^(like:\w+\s*)+$/;
const OF_THE_PAST = ["history", "map"]; // These show the like themselves.

/** `source` may be a function that gives it. Under a query of examples, it adds one more. */
export function moreLikeThis(source) {
  async function find() {
    const { term } = await addExample(typeof source === "function" ? source() : source);
    const { view, query } = address.value;
    const before = view === "zap" && ONLY_EXAMPLES.test(query) ? query.split(/\s+/) : [];
    node.closest("dialog")?.close();
    go({ view: OF_THE_PAST.includes(view) ? view : "zap", query: [...new Set([...before, term])].join(" ") });
  }
  const node = button("picture", "More like this", () => find().catch(toastFault), ".needs-rules");
  return node;
}

/** For an alert. Pressing the same one again takes the answer back. */
export function verdictButtons({ rule, ...source }) {
  let given = null;
  const buttons = verdictPair(async (verdict) => {
    if (given?.verdict === verdict) {
      await undoAnswer(given);
      given = null;
    } else given = await addAnswer(rule, verdict, source);
    for (const each of buttons) each.ariaPressed = String(each.value === given?.verdict);
  });
  for (const each of buttons) each.ariaPressed = "false";
  return h("div.tools.needs-rules", buttons);
}

/** Right and Wrong. `give(verdict)` runs for one press at a time. */
export function verdictPair(give) {
  let isBusy = false;
  async function press(value) {
    if (isBusy) return;
    isBusy = true;
    await give(value).catch(toastFault);
    isBusy = false;
  }
  return [
    Object.assign(button("right", "Right", () => press("right")), { value: "right" }),
    Object.assign(button("close", "Wrong", () => press("wrong")), { value: "wrong" }),
  ];
}

export function teachButton(rule) {
  const node = iconButton("teach", `Teach ${rule}`, () => openTeaching(rule));
  node.classList.add("needs-rules");
  return node;
}
