// Keeps a video as near to the live edge as the unevenness of its data allows.

import { now } from "../lib/lifetime.js";

const CUSHION = 0.4; // Seconds of video that should be in hand at the worst moment.
const TOLERANCE = 0.2;
const MEMORY_SECONDS = 12; // Longer than the gap between two bursts.
const JUMP_FROM = 1.5; // Further behind than this, playing faster would take too long.
const JUMP_AFTER_SECONDS = 2;
const FASTER = 1.15;
const SLOWER = 0.95;

export class Pace {
  #video;
  #edge = null;
  #margins = [];

  constructor(video) {
    this.#video = video;
  }

  /** Call when more video has been buffered. */
  adjust() {
    const video = this.#video;
    const last = video.buffered.length - 1;
    if (last < 0) return;
    const [start, edge, before] = [video.buffered.start(last), video.buffered.end(last), this.#edge];
    this.#edge = edge;
    // At the start, and where the daemon has skipped ahead, nothing leads up to the new video.
    if (before === null || video.currentTime < start - TOLERANCE) {
      return this.#jump(Math.max(start, edge - CUSHION));
    }
    if (edge === before || video.seeking) return;
    this.#margins = this.#margins.filter(({ at }) => now() - at < MEMORY_SECONDS);
    this.#margins.push({ at: now(), seconds: before - video.currentTime });
    const spare = Math.min(...this.#margins.map(({ seconds }) => seconds)) - CUSHION;
    const isSettled = now() - this.#margins[0].at > JUMP_AFTER_SECONDS;
    if (spare > JUMP_FROM && isSettled) return this.#jump(video.currentTime + spare);
    const isThin = this.#margins.at(-1).seconds < CUSHION - TOLERANCE;
    const rate = spare > TOLERANCE ? FASTER : isThin ? SLOWER : 1;
    if (video.playbackRate !== rate) video.playbackRate = rate;
  }

  #jump(time) {
    this.#video.currentTime = time;
    this.#margins = [];
  }
}
