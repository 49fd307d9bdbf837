// What an alert kept: its best picture and its clip.

import { apiUrl, get } from "../daemon/api.js";
import { openDialog } from "../forms/dialog.js";
import { showWhereInAlert } from "../forms/where.js";
import { fill, h } from "../lib/dom.js";
import { clock } from "../lib/format.js";
import { sleep } from "../lib/lifetime.js";
import { isSighting, sentence } from "./alert-words.js";
import { button } from "./controls.js";
import { moreLikeThis, verdictButtons } from "./teaching.js";

const CLIP_PATIENCE_SECONDS = 30;

/** A better picture may take the first one's place until the clip is there. */
export const pictureUrl = ({ id, clip }) =>
  apiUrl(`alerts/${id}/picture`, { early: !clip }).toString();

export function openEvidence(alert) {
  openDialog(alert.rule, (close, signal) => {
    const picture = h("img", { src: pictureUrl(alert), alt: sentence(alert).join("") });
    const film = h("figure");
    showClip(alert, film, signal);
    return h(
      "div.evidence",
      h("p.hint", ...sentence(alert), ` · ${clock(alert.started_at)}`),
      alert.picture && h("figure", picture, caption("Best picture", picture.src)),
      film,
      alert.picture && alert.query && tools(alert),
    );
  });
}

function tools(alert) {
  const where = () => showWhereInAlert(alert);
  return h(
    "div.tools",
    verdictButtons({ rule: alert.rule, alert: alert.id }),
    moreLikeThis({ alert: alert.id }),
    isSighting(alert) && button("where", "Show where", where),
  );
}

async function showClip(alert, film, signal) {
  const isDue = () => Date.now() - raisedAt(alert) < CLIP_PATIENCE_SECONDS * 1000;
  fill(film, h("p.hint", "The clip is still being recorded…"));
  while (!alert.clip && isDue() && !signal.aborted) {
    await sleep(1, signal);
    alert = await get(`alerts/${alert.id}`).catch(() => alert);
  }
  if (signal.aborted) return;
  if (!alert.clip) return fill(film, h("p.hint", "This alert has no clip."));
  const src = apiUrl(`alerts/${alert.id}/clip`);
  const onerror = () =>
    video.replaceWith(h("p.hint", "This browser cannot play the camera's format: save the clip."));
  const video = h("video", { src, controls: true, playsinline: true, loop: true, onerror });
  video.muted = true;
  video.autoplay = !matchMedia("(prefers-reduced-motion)").matches;
  fill(film, video, caption("Clip", src));
}

/** An id starts with its time, in microseconds. */
const raisedAt = ({ id }) => parseInt(id.slice(0, 14), 16) / 1000;

const caption = (text, href) =>
  h("figcaption.hint", text, h("a", { href, download: true }, `Save the ${text.toLowerCase()}`));
