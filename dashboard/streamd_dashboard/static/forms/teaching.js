// The teaching view: a rule asks about the picture that it is least sure of, one key an answer.

import { get, named } from "../daemon/api.js";
import {
  addAnswer,
  answersOf,
  fetchPicture,
  pictureOf,
  proposedBox,
  taught,
  undoAnswer,
} from "../daemon/teaching.js";
import { link } from "../lib/address.js";
import { h, keyedList, setText } from "../lib/dom.js";
import { capitalised, clock, count, percent, quoted } from "../lib/format.js";
import { boxedPicture, BoxPicker } from "../parts/box-picker.js";
import { button, iconButton, pill, setPill } from "../parts/controls.js";
import { openDialog } from "./dialog.js";
import { faultLine } from "./faults.js";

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
  #picker;
  #where = h("p.hint");
  #fault = faultLine();
  #tally = h("strong");
  #showAnswers;
  #controls;

  constructor(rule, close, signal) {
    this.#rule = rule;
    const list = h("ul.album");
    const build = (answer) => this.#answerTile(answer);
    this.#showAnswers = keyedList(list, ({ id, box }) => `${id} ${box}`, build, signal);
    this.#picker = new BoxPicker(signal, () => this.#showControls());
    const step = (work) => () => this.#step(work);
    this.#controls = {
      r: this.#control("right", "Right", "r", step(() => this.#answer("right"))),
      w: this.#control("close", "Wrong", "w", step(() => this.#answer("wrong"))),
      b: this.#control("crop", "Box", "b", () => this.#picker.toggle()),
      s: this.#control("skip", "Skip", "s", step(() => this.#skip(this.#question))),
      u: this.#control("undo", "Undo", "u", step(() => undoAnswer(this.#answers[0]))),
    };
    const watch = link("a", { view: "zap", query: taught(rule) }, "Watch it as taught");
    watch.addEventListener("click", close);
    this.node = h(
      "div.teaching",
      { tabindex: -1, onkeydown: (event) => this.#press(event) },
      this.#asked,
      this.#picker.node,
      this.#where,
      h("div.tools", Object.values(this.#controls)),
      this.#fault.node,
      h("div.line", this.#tally, watch),
      list,
    );
    this.#step(() => {});
  }

  #control(iconName, label, key, work) {
    const control = button(iconName, label, () => control.ariaDisabled || work());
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
    this.#showControls();
  }

  #showControls() {
    const needs = { u: this.#answers.length, b: this.#question && this.#picker.canToggle };
    for (const [key, control] of Object.entries(this.#controls)) {
      const isUsable = !this.#isBusy && (key in needs ? needs[key] : this.#question);
      control.ariaDisabled = isUsable ? null : "true";
    }
    this.#controls.b.ariaPressed = String(Boolean(this.#picker.box));
  }

  async #ask() {
    this.#question = null;
    const path = `${named("rules", this.#rule)}/questions`;
    for (let tries = 0; tries < MOST_MISSING; tries++) {
      const { query, questions } = await get(path, { skip: this.#skipped });
      if (!questions.length) break;
      const [question] = questions;
      const found = await fetchPicture(question);
      if (found) return this.#show(query, { ...question, ...found });
      this.#skip(question);
    }
    await this.#picker.show(null);
    setText(this.#asked, "There is nothing more to ask for now.");
    setText(this.#where, "Come back when the rule's streams have shown something new.");
  }

  async #show(query, question) {
    await this.#picker.show(question.file);
    this.#question = question;
    proposedBox(question.source, { rule: this.#rule }).then(
      (box) => this.#question === question && this.#picker.propose(box),
      () => {}, // The question can be answered without one.
    );
    const { stream, at, score } = question;
    setText(this.#asked, `Right or wrong: this shows ${quoted(query)}`);
    setText(this.#where, `${stream}, ${clock(at)} · The rule gives it ${percent(score)}`);
  }

  #answer(verdict) {
    return addAnswer(this.#rule, verdict, { ...this.#question.source, box: this.#picker.box });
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
        boxedPicture(pictureOf(answer.id), answer.box, { alt, title: alt }),
        h("div.line", mark, undo),
      ),
      update({ verdict, counts }) {
        if (counts) setPill(mark, verdict === "right" ? "good" : "bad", capitalised(verdict));
        else setPill(mark, "plain", "Old query");
      },
    };
  }
}
