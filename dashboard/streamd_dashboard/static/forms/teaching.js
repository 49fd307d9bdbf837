// The teaching view: a rule asks about the picture that it is least sure of, one key an answer.

import { apiUrl, get, named, request } from "../daemon/api.js";
import { addAnswer, answersOf, pictureOf, taught, undoAnswer } from "../daemon/teaching.js";
import { link } from "../lib/address.js";
import { h, keyedList, setText } from "../lib/dom.js";
import { capitalised, clock, count, percent, quoted } from "../lib/format.js";
import { button, iconButton, pill, setPill } from "../parts/controls.js";
import { faultLine, openDialog } from "./dialog.js";

const MOST_SKIPPED = 200;
const MOST_MISSING = 10; // Pictures that may fail to load in a row.

export function openTeaching(rule) {
  openDialog(`Teach ${rule}`, (close, signal) => new Teaching(rule, close, signal).node);
  document.querySelector("dialog:last-of-type .teaching").focus();
}

class Teaching {
  #rule;
  #question = null;
  #answers = [];
  #skipped = [];
  #isBusy = false;
  #asked = h("p.claim", { role: "status" });
  #picture = h("img", { alt: "The picture in question", hidden: true });
  #where = h("p.hint");
  #fault = faultLine();
  #tally = h("strong");
  #showAnswers;
  #controls;

  constructor(rule, close, signal) {
    this.#rule = rule;
    const list = h("ul.album");
    const build = (answer) => this.#answerTile(answer);
    this.#showAnswers = keyedList(list, (answer) => answer.id, build, signal);
    this.#controls = {
      r: this.#control("right", "Right", "r", () => this.#answer("right")),
      w: this.#control("close", "Wrong", "w", () => this.#answer("wrong")),
      s: this.#control("skip", "Skip", "s", () => this.#skip(this.#question)),
      u: this.#control("undo", "Undo", "u", () => undoAnswer(this.#answers[0])),
    };
    const watch = link("a", { view: "zap", query: taught(rule) }, "Watch it as taught");
    watch.addEventListener("click", close);
    this.node = h(
      "div.teaching",
      { tabindex: -1, onkeydown: (event) => this.#press(event) },
      this.#asked,
      h("div.question", this.#picture),
      this.#where,
      h("div.tools", Object.values(this.#controls)),
      this.#fault.node,
      h("div.line", this.#tally, watch),
      list,
    );
    signal.addEventListener("abort", () => URL.revokeObjectURL(this.#picture.src));
    this.#step(() => {});
  }

  #control(iconName, label, key, work) {
    const control = button(iconName, label, () => control.ariaDisabled || this.#step(work));
    control.append(h("kbd", { "aria-hidden": "true" }, key));
    return control;
  }

  #press({ key, repeat, ctrlKey, metaKey, altKey }) {
    if (!(repeat || ctrlKey || metaKey || altKey)) this.#controls[key.toLowerCase()]?.click();
  }

  /** Does one thing, and asks the next question. Until that is on show, keys do nothing. */
  async #step(work) {
    if (this.#isBusy) return;
    this.#setBusy(true);
    this.#fault.clear();
    try {
      await work();
      ({ answers: this.#answers } = await get(answersOf(this.#rule)));
      this.#showAnswers(this.#answers);
      setText(this.#tally, count(this.#answers.length, "answer"));
      await this.#ask();
    } catch (error) {
      this.#fault.show(error);
    }
    this.#setBusy(false);
  }

  #setBusy(isBusy) {
    this.#isBusy = isBusy;
    for (const [key, control] of Object.entries(this.#controls)) {
      const isUsable = !isBusy && (key === "u" ? this.#answers.length : this.#question);
      control.ariaDisabled = isUsable ? null : "true";
    }
  }

  async #ask() {
    this.#question = null;
    const path = `${named("rules", this.#rule)}/questions`;
    for (let tries = 0; tries < MOST_MISSING; tries++) {
      const { query, questions } = await get(path, { skip: this.#skipped });
      if (!questions.length) break;
      const [question] = questions;
      const file = await fetchPicture(question);
      if (file) return this.#show(query, { ...question, file });
      this.#skip(question);
    }
    this.#picture.hidden = true;
    setText(this.#asked, "There is nothing more to ask for now.");
    setText(this.#where, "Come back when the rule's streams have shown something new.");
  }

  async #show(query, question) {
    URL.revokeObjectURL(this.#picture.src);
    this.#picture.src = URL.createObjectURL(question.file);
    await this.#picture.decode();
    this.#picture.hidden = false;
    this.#question = question;
    const { stream, at, score } = question;
    setText(this.#asked, `Right or wrong: this shows ${quoted(query)}`);
    setText(this.#where, `${stream}, ${clock(at)} · The rule gives it ${percent(score)}`);
  }

  #answer(verdict) {
    // A live stream moves on, so the answer carries the very picture that was judged.
    const { scene, alert, stream, file } = this.#question;
    return addAnswer(this.#rule, verdict, scene || alert ? { scene, alert } : { stream, file });
  }

  #skip({ scene, alert, stream }) {
    this.#skipped = [...this.#skipped, scene ?? alert ?? stream].slice(-MOST_SKIPPED);
  }

  #answerTile(answer) {
    const mark = pill();
    const undo = iconButton("undo", "Undo this answer", () => {
      this.node.focus();
      this.#step(() => undoAnswer(answer));
    });
    const alt = `${answer.stream ?? "Uploaded"}, ${clock(answer.added_at)}`;
    return {
      node: h(
        "li",
        h("img", { src: pictureOf(answer.id), alt, title: alt, loading: "lazy" }),
        h("div.line", mark, undo),
      ),
      update({ verdict, counts }) {
        if (counts) setPill(mark, verdict === "right" ? "good" : "bad", capitalised(verdict));
        else setPill(mark, "plain", "Old query");
      },
    };
  }
}

/** Null if it has gone. */
async function fetchPicture({ scene, alert, stream }) {
  const path = scene
    ? `${named("history/scenes", scene)}/thumbnail`
    : alert
      ? `${named("alerts", alert)}/picture`
      : `${named("streams", stream)}/still`;
  const file = await request(apiUrl(path)).then(
    (response) => response.blob(),
    () => null,
  );
  return file?.size ? file : null;
}
