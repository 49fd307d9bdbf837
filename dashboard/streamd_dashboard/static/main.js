// Starts the page, and shows the view that the address names.

import { followAlerts } from "./daemon/alerts.js";
import { connect, connection } from "./daemon/connection.js";
import { followFleet, streams } from "./daemon/fleet.js";
import { followHome } from "./daemon/home.js";
import { address } from "./lib/address.js";
import { closeDialogs } from "./lib/history.js";
import { Slot } from "./lib/lifetime.js";
import { announce } from "./parts/announcements.js";
import { showBanners } from "./parts/banners.js";
import { buildHeader } from "./parts/header.js";
import { alertsView } from "./views/alerts.js";
import { digestView } from "./views/digest.js";
import { historyView } from "./views/history.js";
import { kioskView } from "./views/kiosk.js";
import { mapView } from "./views/map.js";
import { receiversView } from "./views/receivers.js";
import { signInView } from "./views/sign-in.js";
import { streamsView } from "./views/streams.js";
import { wallView } from "./views/wall.js";
import { welcomeView } from "./views/welcome.js";
import { zapView } from "./views/zap.js";

// Each takes a signal that aborts when the view leaves, and returns its element.
const VIEWS = {
  zap: zapView,
  wall: wallView,
  streams: streamsView,
  alerts: alertsView,
  history: historyView,
  digest: digestView,
  map: mapView,
  receivers: receiversView,
  kiosk: kioskView,
  welcome: welcomeView,
  "sign-in": signInView,
};

const lifetime = new Slot();

function wantedView() {
  if (connection.value === "signed-out") return "sign-in";
  if (!streams.value) return null;
  const { view } = address.value;
  return streams.value.size || ["alerts", "history", "digest", "receivers", "kiosk"].includes(view) ? view : "welcome";
}

function route() {
  const name = wantedView();
  if (!name || name === document.body.dataset.view) return;
  document.body.dataset.view = name;
  if (name === "sign-in") closeDialogs();
  document.getElementById("view").replaceChildren(VIEWS[name](lifetime.renew()));
  scrollTo(0, 0);
}

buildHeader();
showBanners();
for (const cause of [address, connection, streams]) cause.watch(route);
followFleet();
followHome();
followAlerts(announce);
connect();
