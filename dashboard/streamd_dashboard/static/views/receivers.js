// Receivers: where alerts are sent, how each is doing, and what was given up.

import { get, named, send } from "../daemon/api.js";
import { keepFresh, pauseFor } from "../daemon/polling.js";
import { confirmRemoval } from "../forms/dialog.js";
import { tryReceiver } from "../forms/notify.js";
import { addressOf, kindOf, KINDS, openReceiverForm, showSecret } from "../forms/receiver.js";
import { h, keyedList, setText } from "../lib/dom.js";
import { capitalised, clock, count, quoted } from "../lib/format.js";
import { button, card, iconButton, notice, pill, setPill, viewHeader } from "../parts/controls.js";
import { toast } from "../parts/toasts.js";

const FAILURES_SHOWN = 50;

export function receiversView(signal) {
  const summary = h("p.hint");
  const [list, failures] = [h("ul.rows"), h("ol.rows")];
  const renderReceivers = keyedList(list, (each) => `${each.name}/${kindOf(each)}`, row, signal);
  const renderFailures = keyedList(failures, (each) => each.id, failureRow, signal);
  const none = notice(
    "notify",
    h("h3", "No receivers yet"),
    h("p", "A receiver brings alerts to a phone, a mailbox or a program, with no page open."),
  );
  const tally = h("p.hint");
  const all = h(
    "div.tools.needs-rules",
    button(null, "Resend all", () => act("resend", {})),
    button(null, "Dismiss all", () => act("dismiss", {})),
  );
  none.hidden = all.hidden = true;

  function show([{ receivers, failed }, { deliveries }]) {
    renderReceivers(receivers);
    renderFailures(deliveries);
    none.hidden = receivers.length > 0;
    all.hidden = !failed;
    const failing = receivers.filter(({ error }) => error).length;
    setText(summary, count(receivers.length, "receiver") + (failing ? `, ${failing} failing` : ""));
    const newest = failed > deliveries.length ? ` The newest ${deliveries.length} are shown.` : "";
    setText(tally, failed ? `${count(failed, "message")} given up.${newest}` : "None.");
  }

  const ask = () =>
    Promise.all([get("receivers"), get("deliveries/failed", { limit: FAILURES_SHOWN })]);
  const seconds = () => pauseFor(list.children.length);
  keepFresh(seconds, ask, show, signal);
  const add = button("plus", "Add receiver", () => openReceiverForm({}), ".primary.needs-admin");
  return h(
    "div",
    viewHeader("Receivers", summary, add),
    h(
      "div.receivers",
      card("Where alerts go", list, none),
      card("Failed deliveries", tally, all, failures),
    ),
  );
}

function row(receiver) {
  const { name } = receiver;
  const [status, address, facts] = [pill(), h("span.clipped"), h("span.hint")];
  const remove = () =>
    confirmRemoval(name, "It gets no more alerts.", () => send("DELETE", named("receivers", name)));
  const forAdmin = h(
    "div.actions.needs-admin",
    receiver.webhook && iconButton("lock", `Show the secret of ${name}`, () => showSecret(name)),
    receiver.origin !== "rule" && [
      iconButton("edit", `Edit ${name}`, () => openReceiverForm(receiver)),
      iconButton("remove", `Remove ${name}`, remove),
    ],
  );
  const test = button(null, "Test", () => tryReceiver(name), ".needs-rules");
  test.ariaLabel = `Test ${name}`;
  return {
    node: h(
      "li",
      h("div.facts", h("div.line", h("strong.clipped", name), status), address, facts),
      forAdmin,
      test,
    ),
    update(latest) {
      const { error, waiting, rules, delivered_at: delivered } = (receiver = latest);
      setPill(status, "bad", error ? "Failing" : "");
      setText(address, `${KINDS[kindOf(receiver)].title}: ${addressOf(receiver)}`);
      const terms = [
        error && capitalised(error),
        waiting && `${count(waiting, "message")} waiting`,
        rules.length
          ? `For ${rules.length > 3 ? count(rules.length, "rule") : rules.map(quoted).join(", ")}`
          : "No rule notifies it",
        receiver.digest_at && `A digest each day at ${receiver.digest_at}`,
        delivered && `Last delivered ${clock(delivered)}`,
      ];
      setText(facts, terms.filter(Boolean).join(" · "));
    },
  };
}

function failureRow({ id, receiver, rule, streams, state, error, failed_at: failedAt }) {
  const where = streams.length === 1 ? streams[0] : count(streams.length, "stream");
  const actions = h(
    "div.actions.needs-rules",
    button(null, "Resend", () => act("resend", { ids: [id] })),
    iconButton("close", "Dismiss", () => act("dismiss", { ids: [id] })),
  );
  const facts = h(
    "div.facts",
    h("strong.clipped", `${rule} on ${where}, ${state}`),
    h("span.hint", `To ${receiver}, ${clock(failedAt)}: ${error}`),
  );
  return { node: h("li", facts, actions) };
}

async function act(action, chosen) {
  const done = action === "resend" ? "queued again" : "dismissed";
  const answer = await send("POST", `deliveries/failed/${action}`, chosen);
  toast("good", `${count(answer.count, "message")} ${done}`);
}
