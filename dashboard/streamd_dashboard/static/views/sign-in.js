// For a visitor with no token.

import { field } from "../forms/fields.js";
import { address, href } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { notice } from "../parts/controls.js";

export function signInView() {
  const token = h("input", { type: "password", required: true, autocomplete: "current-password" });

  function onsubmit(event) {
    event.preventDefault();
    const { queries, pin } = address.value;
    const target = new URL(href({ queries, pin }), location.href);
    target.searchParams.set("token", token.value.trim());
    location.replace(target);
  }

  const form = h(
    "form.card",
    { onsubmit },
    h("input", { hidden: true, autocomplete: "username", value: "streamd" }), // For password managers.
    field("Or paste the token", token),
    address.value.denied && h("p.fault", { role: "alert" }, "That token is not the right one, or it was revoked."),
    h("button.button.primary", "Sign in"),
  );
  return h(
    "div.lobby",
    notice(
      "lock",
      h("h1", "Sign in to streamd"),
      h(
        "p",
        "On the machine that runs streamd, run ",
        h("code", "streamd link"),
        " and open the link that it prints. An admin can also give you a token of your own.",
      ),
      form,
    ),
  );
}
