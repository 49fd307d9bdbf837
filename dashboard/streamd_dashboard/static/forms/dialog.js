// Modal dialogs, and the forms in them.

import { h, setText } from "../lib/dom.js";
import { capitalised } from "../lib/format.js";
import { Slot } from "../lib/lifetime.js";
import { button, iconButton } from "../parts/controls.js";

/** `build(close, signal)` returns the content. */
export function openDialog(title, build) {
  const lifetime = new Slot();
  const close = () => dialog.close();
  const onclose = () => {
    lifetime.end();
    dialog.remove();
  };
  const header = h("div.heading", h("h2", title), iconButton("close", "Close", close));
  const dialog = h(
    "dialog",
    { "aria-label": title, onclose },
    header,
    build(close, lifetime.renew()),
  );
  document.body.append(dialog);
  dialog.showModal();
  dialog.querySelector("input:not([readonly]), textarea")?.focus();
}

/**
 * `build(signal)` returns the fields. The dialog closes once `submit()` has resolved, unless with
 * false, and shows the error that it throws.
 */
export function openForm({ title, action, look = ".primary", build, submit }) {
  openDialog(title, (close, signal) => {
    const fault = faultLine();
    const confirm = h(`button.button${look}`, action);
    async function onsubmit(event) {
      event.preventDefault();
      if (confirm.ariaDisabled) return;
      confirm.ariaDisabled = "true"; // A truly disabled button would lose the focus.
      fault.clear();
      try {
        if ((await submit()) !== false) close();
      } catch (error) {
        fault.show(error);
      }
      confirm.ariaDisabled = null;
    }
    return h(
      "form",
      { onsubmit },
      build(signal),
      fault.node,
      h("div.tools", button(null, "Cancel", close), confirm),
    );
  });
}

/** Where a dialog says what went wrong. It takes no room while it is empty. */
export function faultLine() {
  const node = h("p.fault", { role: "alert" });
  return {
    node,
    show: ({ message }) => setText(node, capitalised(message)),
    clear: () => setText(node, ""),
  };
}

export function confirmRemoval(name, consequence, submit) {
  const build = () => h("p", consequence);
  openForm({ title: `Remove ${name}?`, action: "Remove", look: ".danger", build, submit });
}

/** For what the config file sets. */
export function configNote({ origin }) {
  return (
    origin === "config" &&
    h("p.hint", "This comes from the daemon's configuration, which sets it again at each start.")
  );
}
