// Feeds fragmented MP4 to a video element through Media Source Extensions.

import { Pace } from "./pace.js";

// Removing a keyframe removes all that builds on it, so more is kept than a camera's longest group.
const KEPT_SECONDS = 30;
const TRIM_STEP_SECONDS = 5;

const Source = window.MediaSource ?? window.ManagedMediaSource;

export const canPlay = (mime) => Source?.isTypeSupported(mime) ?? false;

/** Returns the function that takes each piece. `onFault()` says that the browser cannot go on. */
export function playFragments(video, { mime, bursty }, onFault, signal) {
  const source = new Source();
  const url = URL.createObjectURL(source);
  const pace = new Pace(video, bursty);
  let buffer = null;
  let waiting = [];

  function feed() {
    if (!buffer || buffer.updating || source.readyState !== "open") return;
    const expired = video.currentTime - KEPT_SECONDS;
    try {
      if (buffer.buffered.length && buffer.buffered.start(0) < expired - TRIM_STEP_SECONDS) {
        buffer.remove(0, expired);
      } else if (waiting.length) {
        buffer.appendBuffer(joined(waiting));
        waiting = [];
      }
    } catch {
      onFault();
    }
  }

  function open() {
    buffer = source.addSourceBuffer(mime);
    buffer.addEventListener("updateend", fed, { signal });
    feed();
  }

  function fed() {
    pace.adjust();
    // A browser that saves power refuses to play unasked.
    if (video.paused) video.play().catch((error) => error.name === "NotAllowedError" && onFault());
    feed();
  }

  source.addEventListener("sourceopen", open, { signal, once: true });
  video.addEventListener("error", onFault, { signal });
  video.addEventListener("timeupdate", () => pace.adjust(), { signal });
  video.src = url;
  signal.addEventListener("abort", () => {
    // The last frame stays until the next video comes. Chromium holds on to one copied to a canvas.
    if (buffer) video.pause();
    else unload(video); // It has yet to look up the URL, and would log that it is gone.
    URL.revokeObjectURL(url);
  });
  return (piece) => {
    waiting.push(new Uint8Array(piece));
    feed();
  };
}

export function unload(video) {
  video.removeAttribute("src");
  video.load();
}

function joined(pieces) {
  const whole = new Uint8Array(pieces.reduce((size, piece) => size + piece.length, 0));
  let offset = 0;
  for (const piece of pieces) {
    whole.set(piece, offset);
    offset += piece.length;
  }
  return whole;
}
