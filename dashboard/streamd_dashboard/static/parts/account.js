// Who is signed in, the way out, and for an admin the named tokens.

import { get, named, request, send } from "../daemon/api.js";
import { caller, may, ROLES } from "../daemon/session.js";
import { confirmRemoval, openDialog } from "../forms/dialog.js";
import { choice, field, textInput } from "../forms/fields.js";
import { fill, h } from "../lib/dom.js";
import { capitalised } from "../lib/format.js";
import { button, iconButton, pill } from "./controls.js";
import { toastFault } from "./toasts.js";

const POWERS = {
  view: "Watch, search and read alerts",
  rules: "Also manage rules and teach",
  admin: "Everything",
};

export function accountButton() {
  const control = iconButton("lock", "Access", () => openDialog("Access", account));
  caller.watch((who) => (control.hidden = !who));
  return control;
}

function account() {
  const { name, role } = caller.value;
  const signOut = () =>
    request("session", { method: "DELETE" }).then(() => location.replace("./"), toastFault);
  const who = h("span", "Signed in as ", h("strong", name), `, with the role ${role}.`);
  return h(
    "div.account",
    h("div.line", who, button(null, "Sign out", signOut)),
    may("admin") && tokens(),
  );
}

function tokens() {
  const list = h("ul.rows");
  const outcome = h("div", { role: "status" });
  const name = textInput("", { required: true, maxlength: 64, placeholder: "lobby screen" });
  const role = choice(Object.fromEntries(ROLES.map((each) => [each, each])));
  const complain = (error) => fill(outcome, h("p.fault", capitalised(error.message)));
  const refresh = () => get("tokens").then((all) => fill(list, all.tokens.map(row)), complain);

  function row(token) {
    const revoke = () =>
      confirmRemoval(token.name, "Whoever uses this token is signed out at once.", () =>
        send("DELETE", named("tokens", token.name)).then(refresh),
      );
    const title = h("div.line", h("strong.clipped", token.name), pill("plain", token.role));
    return h(
      "li",
      h("div.facts", title, h("span.hint", POWERS[token.role])),
      iconButton("remove", `Revoke ${token.name}`, revoke),
    );
  }

  function show(made) {
    const secret = textInput(made.token, { readonly: true });
    fill(outcome, field(`Token for ${made.name}`, secret, "Copy it now: it is shown only once."));
    secret.select();
    name.value = "";
    refresh();
  }

  function onsubmit(event) {
    event.preventDefault();
    send("POST", "tokens", { name: name.value, role: role.value }).then(show, complain);
  }

  refresh();
  const add = h("button.button.primary", "Add token");
  return [
    h("h3", "Tokens"),
    list,
    h("form", { onsubmit }, h("div.pair", field("Name", name), field("Role", role), add), outcome),
  ];
}
