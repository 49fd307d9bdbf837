// Add or edit a stream, and try its address first.

import { named, send } from "../daemon/api.js";
import { changeStreams } from "../daemon/fleet.js";
import { fill, h } from "../lib/dom.js";
import { capitalised, commaList, videoFormat } from "../lib/format.js";
import { button, pill } from "../parts/controls.js";
import { toast } from "../parts/toasts.js";
import { configNote, field, openForm, textInput } from "./dialog.js";
import { openPlaylistForm } from "./playlist.js";

export function addButtons() {
  return [
    button("list", "Add many", openPlaylistForm),
    button("plus", "Add stream", () => openStreamForm(), ".primary"),
  ];
}

/** A paused stream's reason only repeats its state. */
export const remarkOn = (stream) => (stream.paused ? null : stream.reason);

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
  const source = () => ({
    url: url.value.trim(),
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

  url.addEventListener("input", () => {
    trials++;
    fill(outcome);
  });
  openForm({
    title: stream ? `Edit ${stream.name}` : "Add a stream",
    action: stream ? "Save" : "Add",
    build: () => [
      stream && remarkOn(stream) && h("p.fault", capitalised(stream.reason)),
      stream?.advice && h("p.advice", stream.advice),
      field("URL", url, "RTSP, RTMP, HLS or MJPEG, or a file's path on the daemon's machine."),
      h("div.pair", field("Name", name), field("Tags", tags)),
      h(
        "details",
        h("summary", "Camera login"),
        h("div.pair", field("User", username), field("Password", password)),
      ),
      h("div", button("play", "Try it", attempt)),
      outcome,
      stream && configNote(stream),
    ],
    async submit() {
      const fields = { ...source(), tags: commaList(tags.value) };
      if (stream) return changeStreams("PATCH", named("streams", stream.name), fields);
      const added = await changeStreams("POST", "streams", {
        ...fields,
        name: name.value.trim() || null,
      });
      toast("good", `Added ${added.name}`);
    },
  });
}
