// Point at a thing in a picture, and then teach a rule with it or look for more like it.

import { fetchPicture, proposedBox } from "../daemon/teaching.js";
import { h } from "../lib/dom.js";
import { BoxPicker } from "../parts/box-picker.js";
import { button } from "../parts/controls.js";
import { openDialog } from "./dialog.js";
import { faultLine } from "./faults.js";

/**
 * `named` is a stream, alert, scene or example, as `fetchPicture` takes it. It starts with `box`,
 * or else with that proposed for `about`. Each of `uses` is `[icon, label, work(source)]`.
 */
export function openPointing({ named, about, box, claim, uses }) {
  openDialog("Point at the thing", (close, signal) => {
    let source;
    const fault = faultLine();
    const buttons = uses.map(([iconName, label, work]) => {
      async function use() {
        fault.clear();
        await work({ ...source, box: picker.box });
        close();
      }
      return button(iconName, label, () => use().catch(fault.show));
    });
    const showButtons = () => buttons.forEach((each) => (each.disabled = !picker.box));
    const picker = new BoxPicker(signal, showButtons);

    async function start() {
      const found = await fetchPicture(named);
      if (!found) throw new Error("this picture is not to be had any more");
      source = found.source;
      await picker.show(found.file);
      const first = box ?? (await proposedBox(source, about));
      picker.choose(picker.box ?? first); // The user may have drawn one meanwhile.
    }

    showButtons();
    start().catch(fault.show);
    const tools = h("div.tools", buttons);
    return h("div.teaching", claim && h("p.claim", claim), picker.node, fault.node, tools);
  });
}
