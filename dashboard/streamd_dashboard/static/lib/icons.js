// Line icons on a grid of 24 units.

import { svg } from "./dom.js";

const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
const box = (x, y, w, h) =>
  `M${x + 2} ${y}h${w - 4}q2 0 2 2v${h - 4}q0 2-2 2h${4 - w}q-2 0-2-2v${4 - h}q0-2 2-2z`;

const PATHS = {
  zap: "M13.5 3 5 13.5h6L10.5 21 19 10.5h-6z",
  wall:
    box(3.5, 4, 7, 6.5) + box(13.5, 4, 7, 6.5) + box(3.5, 13.5, 7, 6.5) + box(13.5, 13.5, 7, 6.5),
  streams: `${box(3, 6.5, 12.5, 11)}M15.5 10.5 21 8v8l-5.5-2.5`,
  alerts: "M4.5 17h15L18 14v-4a6 6 0 0 0-12 0v4zM10 20.5h4",
  history: "M3.5 12A8.5 8.5 0 1 0 6 6L3.5 8.5M3.5 4v4.5H8M12 7.5V12l3 2",
  map: "M3 6.5 9 4l6 2.5L21 4v13.5L15 20l-6-2.5L3 20zM9 4v13.5M15 6.5V20",
  kiosk: `${box(3, 4, 18, 12.5)}M12 4v12.5M8 20.5h8`,
  search: `${ring(11, 11, 6.5)}M16 16l4.5 4.5`,
  pin: "M8 3.5h8M9.5 3.5v6L6.5 14.5h11l-3-5v-6M12 14.5V21",
  skip: "M6 5.5v13l9-6.5zM18.5 5.5v13",
  expand: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  plus: "M12 5v14M5 12h14",
  list: "M9 6.5h11M9 12h11M9 17.5h11M4.5 6.5h.01M4.5 12h.01M4.5 17.5h.01",
  edit: "M4 20l1-4.5L16 4.5 19.5 8l-11 11zM13.5 7l3.5 3.5",
  pause: "M8.5 5.5v13M15.5 5.5v13",
  play: "M7.5 5v14l11-7z",
  remove: "M4.5 7h15M9.5 7V4h5v3M6.5 7l1 13h9l1-13M10.3 11v5M13.7 11v5",
  star: "M12 3.5l2.6 5.6 6 .7-4.4 4.2 1.2 6-5.4-3-5.4 3 1.2-6-4.4-4.2 6-.7z",
  check: "M5 12.5l4.5 4.5L19 7.5",
  silence: "M4.5 17h15L18 14v-4a6 6 0 0 0-12 0v4zM10 20.5h4M4 3.5l16 17",
  trial: "M21 3 10 14M21 3l-7 18-4-7-7-4z",
  close: "M6 6l12 12M18 6 6 18",
  warning: "M12 4 2.8 19.5h18.4zM12 10v4M12 16.8v.01",
  sound: "M4 9.5h3.5L12 5.5v13l-4.5-4H4zM15.5 9a4.2 4.2 0 0 1 0 6M18 6.3a8 8 0 0 1 0 11.4",
  notify: `M13 5H6q-2 0-2 2v11q0 2 2 2h11q2 0 2-2v-7${ring(18.5, 5.5, 2.5)}`,
  light: `${ring(12, 12, 4)}M12 3v1.5M12 19.5V21M3 12h1.5M19.5 12H21M5.6 5.6l1.1 1.1M17.3 17.3l1.1 1.1M5.6 18.4l1.1-1.1M17.3 6.7l1.1-1.1`,
  dark: "M20 14.5A8.3 8.3 0 1 1 9.5 4 7 7 0 0 0 20 14.5z",
  auto: `${ring(12, 12, 8.5)}M12 3.5v17M12 9l4.3-4.3M12 14l7-7M12 19l8.3-8.3`,
  keys: `${box(2.5, 6, 19, 12)}M6.5 10h.01M10.2 10h.01M13.8 10h.01M17.5 10h.01M8 14.3h8`,
  lock: `${box(5, 10.5, 14, 10)}M8 10.5V7.5a4 4 0 0 1 8 0v3M12 14.5v2`,
  unseen: `M2.5 12C7 4.5 17 4.5 21.5 12 17 19.5 7 19.5 2.5 12z${ring(12, 12, 2.5)}M4.5 20l15-16`,
};

export function icon(name) {
  const attributes = { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" };
  return svg("svg", attributes, svg("path", { d: PATHS[name] }));
}
