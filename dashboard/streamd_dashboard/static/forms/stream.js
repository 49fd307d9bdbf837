// Add or edit a stream, and try its address first.

import { named, send } from "../daemon/api.js";
import { changeStreams } from "../daemon/fleet.js";
import { fill, h } from "../lib/dom.js";
import { capitalised, commaList, videoFormat } from "../lib/format.js";
import { button, pill } from "../parts/controls.js";
import { toast } from "../parts/toasts.js";
import { configNote, openForm } from "./dialog.js";
import { choice, field, textInput } from "./fields.js";
import { openImportForm } from "./lists.js";

export function addButtons() {
  return [
    button("list", "Import", openImportForm, ".needs-admin"),
    button("plus", "Add stream", () => openStreamForm(), ".primary.needs-admin"),
  ];
}

const ROTATIONS = { 0: "No", 90: "90° clockwise", 180: "180°", 270: "90° anticlockwise" };
const FROZEN = "frames keep coming, but they are all the same picture";

/** A paused stream's reason only repeats its state. */
export const remarkOn = ({ state, reason, frozen }) =>
  state === "paused" ? null : frozen ? FROZEN : reason;

export function openStreamForm(stream) {
  const url = textInput(stream?.url, { required: true, placeholder: "rtsp://camera.local/stream" });
  const name = textInput(stream?.name, {
    maxlength: 64,
    readonly: Boolean(stream),
    placeholder: "From the URL",
  });
  const tags = textInput(stream?.tags.join(", "), { placeholder: "outdoor, garage" });
  const username = textInput();
  const password = h("input", { type: "password", autocomplete: "new-password" });
  const substream = textInput(stream?.substream, { placeholder: "rtsp://camera.local/small" });
  const rotate = choice(ROTATIONS, stream?.rotate);
  const verifyTls = h("input", { type: "checkbox", checked: stream?.verify_tls ?? true });
  const history = h("input", { type: "checkbox", checked: stream?.history ?? true });
  const isSpecial = stream && (stream.substream || stream.rotate || !stream.verify_tls);
  const source = () => ({
    url: url.value.trim(),
    substream: substream.value.trim() || null,
    rotate: Number(rotate.value),
    verify_tls: verifyTls.checked,
    username: username.value || null,
    password: password.value || null,
  });
  const outcome = h("div.trial", { role: "status" });
  let trials = 0;

  async function attempt() {
    if (!url.reportValidity()) return;
    const turn = ++trials;
    fill(outcome, h("p.hint", "Connecting…"));
    const trial = await send("POST", "trials", { ...source(), stream: stream?.name }).catch(
      (error) => ({ reason: error.message }),
    );
    if (turn !== trials) return;
    if (!trial.ok) return fill(outcome, h("p.fault", capitalised(trial.reason)));
    const facts = h("div.line", pill("good", "It works"), h("span.hint", videoFormat(trial)));
    fill(outcome, h("img", { src: trial.picture, alt: "The stream's picture" }), facts);
  }

  for (const control of [url, substream, rotate, verifyTls]) {
    control.addEventListener("input", () => {
      trials++;
      fill(outcome);
    });
  }
  openForm({
    title: stream ? `Edit ${stream.name}` : "Add a stream",
    action: stream ? "Save" : "Add",
    build: () => [
      stream && remarkOn(stream) && h("p.fault", capitalised(remarkOn(stream))),
      stream?.advice && h("p.advice", stream.advice),
      field(
        "URL",
        url,
        "RTSP, RTMP, HLS, MJPEG, a snapshot or a live service's page. Or, on the daemon's " +
          "machine, a file or a USB camera such as /dev/video0.",
      ),
      h("div.pair", field("Name", name), field("Tags", tags)),
      h(
        "details",
        h("summary", "Camera login"),
        h("div.pair", field("User", username), field("Password", password)),
      ),
      h(
        "details",
        { open: Boolean(isSpecial) || stream?.history === false },
        h("summary", "More settings"),
        h(
          "div.fields",
          field("Substream", substream, "The camera's small stream, which is cheaper to score."),
          field("Rotate", rotate),
          h("label.choice", verifyTls, "Verify its TLS certificate"),
          h("label.choice", history, "Keep a history of what it shows"),
        ),
      ),
      h("div", button("play", "Try it", attempt)),
      outcome,
      stream && configNote(stream),
    ],
    async submit() {
      const fields = { ...source(), tags: commaList(tags.value), history: history.checked };
      if (stream) return changeStreams("PATCH", named("streams", stream.name), fields);
      const added = await changeStreams("POST", "streams", {
        ...fields,
        name: name.value.trim() || null,
      });
      toast("good", `Added ${added.name}`);
    },
  });
}
