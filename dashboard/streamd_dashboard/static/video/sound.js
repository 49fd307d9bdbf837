// Which player is heard. Only one is at a time, and none until somebody asks.

import { Observable } from "../lib/observable.js";
import { iconButton, relabel } from "../parts/controls.js";

const heard = new Observable(null);

/** The button that mutes these video elements. One that `takesOver` is heard if another was. */
export function muteButton(videos, signal, takesOver = false) {
  const before = heard.value;
  const node = iconButton("muted", "Unmute", () => heard.set(heard.value === videos ? null : videos));
  if (takesOver && before) heard.set(videos);
  heard.watch((wanted) => {
    for (const video of videos) video.muted = wanted !== videos;
    relabel(node, ...(wanted === videos ? ["sound", "Mute"] : ["muted", "Unmute"]));
  }, signal);
  signal.addEventListener("abort", () => heard.value === videos && heard.set(takesOver ? before : null));
  return node;
}
