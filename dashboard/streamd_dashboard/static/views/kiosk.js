// Kiosk: up to four queries side by side, and nothing else.

import { watched } from "../daemon/connection.js";
import { followQuery } from "../daemon/ranking.js";
import { openKioskForm } from "../forms/kiosk.js";
import { address, go } from "../lib/address.js";
import { h, keyedList } from "../lib/dom.js";
import { shortcuts } from "../lib/keys.js";
import { during, sleep, Slot } from "../lib/lifetime.js";
import { button, iconButton, notice } from "../parts/controls.js";
import { stage, toggleFullScreen } from "../parts/stage.js";

const IDLE_SECONDS = 3;

export function kioskView(signal) {
  const panes = h("div.panes");
  const render = keyedList(panes, (each) => JSON.stringify(each), pane, signal);
  const edit = () => openKioskForm(address.value.queries, address.value.tag);
  const fullScreen = () => toggleFullScreen(document.documentElement);
  const leave = () => go({ view: "zap" });
  const none = notice(
    "kiosk",
    h("h2", "No queries yet"),
    button("edit", "Choose queries", edit, ".primary"),
  );
  const tools = h(
    "div.tools.corner",
    iconButton("edit", "Change the queries", edit),
    iconButton("expand", "Full screen", fullScreen),
    iconButton("close", "Leave the kiosk", leave),
  );
  const node = h(
    "div.kiosk",
    { onpointermove: wake, onpointerdown: wake },
    h("h1.unseen", "Kiosk"),
    panes,
    none,
    tools,
  );
  const waking = new Slot(signal);

  async function wake() {
    const awake = waking.renew();
    node.classList.remove("idle");
    await sleep(IDLE_SECONDS, awake);
    if (!awake.aborted) node.classList.add("idle");
  }

  address.watch(({ queries, tag }) => {
    render([...new Set(queries)].map((query) => ({ query, tag })));
    none.hidden = queries.length > 0;
  }, signal);
  shortcuts({ f: fullScreen, Escape: leave }, signal);
  during(watched, keepScreenOn, signal);
  wake();
  return node;
}

function pane({ query, tag }, signal) {
  const screen = stage(signal);
  const onChoice = (choice) => screen.show({ query, choice });
  const onFault = (fault) => screen.show({ query, fault });
  screen.show({ query });
  screen.node.append(h("h2.asked.clipped", query));
  followQuery(query, { tags: tag ? [tag] : [], onChoice, onFault }, signal);
  return screen;
}

async function keepScreenOn(signal) {
  const lock = await navigator.wakeLock?.request().catch(() => null);
  if (signal.aborted) lock?.release();
  else signal.addEventListener("abort", () => lock?.release());
}
