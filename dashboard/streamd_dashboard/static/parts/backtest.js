// How often the rule that is being written would have fired in the past day, and on what.

import { get } from "../daemon/api.js";
import { fill, h, setText } from "../lib/dom.js";
import { capitalised, clock, count, duration } from "../lib/format.js";
import { sleep, Slot } from "../lib/lifetime.js";
import { thumbnail } from "./scenes.js";

const TYPING_SECONDS = 0.8;
const PICTURES = 4;
const NEARLY_A_DAY = 86_000;
const KINDS = ["seen", "arrives", "absent"];

/** `condition()` gives the rule as it stands. A saved rule has a `name`, and its answers count. */
export function backtest(name, condition, inputs, signal) {
  const [verdict, list] = [h("p.hint", { role: "status" }), h("ul")];
  const node = h("div.backtest", verdict, list);
  const asking = new Slot(signal);

  async function refresh(delay) {
    const running = asking.renew();
    const rule = condition();
    const { query: q, kind = "seen", streams: stream, tags: tag } = rule;
    const { sensitivity, for_seconds, cooldown_seconds, hours, time_zone, location } = rule;
    node.hidden = !q || !KINDS.includes(kind);
    await sleep(delay, running);
    if (running.aborted || node.hidden) return;
    const terms = { kind, sensitivity, for_seconds, cooldown_seconds, hours, time_zone, location };
    const asked = { q, rule: name, stream, tag, ...terms, limit: PICTURES };
    const [text, alerts = []] = await get("history/backtest", asked).then(
      (answer) => [sentence(answer), answer.alerts],
      (error) => [capitalised(error.message)],
    );
    if (running.aborted) return;
    setText(verdict, text);
    fill(list, alerts.map(firing));
  }

  for (const input of inputs) input.addEventListener("input", () => refresh(TYPING_SECONDS));
  refresh(0);
  return node;
}

function sentence({ count: times, by_stream: byStream, watched_seconds: seconds }) {
  if (!seconds) return "There is no history of the past day to try it on.";
  const part = `day's ${duration(0, 1000 * seconds)} of history`;
  const span = `In the past ${seconds > NEARLY_A_DAY ? "day" : part}`;
  if (!times) return `${span}, it would never have fired.`;
  const names = Object.keys(byStream);
  const often = times === 1 ? "once" : `about ${count(times, "time")}`;
  const where = names.length === 1 ? names[0] : count(names.length, "stream");
  return `${span}, it would have fired ${often}, on ${where}.`;
}

const firing = (alert) =>
  h(
    "li",
    thumbnail(alert),
    h("span.clipped", alert.stream),
    h("span.hint", clock(alert.started_at)),
  );
