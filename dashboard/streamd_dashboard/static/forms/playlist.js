// Add many streams at once.

import { changeStreams } from "../daemon/fleet.js";
import { fill, h } from "../lib/dom.js";
import { commaList, count } from "../lib/format.js";
import { toast } from "../parts/toasts.js";
import { field, openForm, textInput } from "./dialog.js";

const MOST_REFUSALS_SHOWN = 20;

export function openPlaylistForm() {
  const text = h("textarea", { rows: 7, required: true, spellcheck: "false", wrap: "off" });
  const tags = textInput();
  const report = h("div", { role: "status" });
  const file = h("input", { type: "file", accept: ".m3u,.m3u8,.txt" });
  file.addEventListener("change", async () => {
    if (file.files.length) text.value = await file.files[0].text();
  });
  openForm({
    title: "Add many streams",
    action: "Add all",
    build: () => [
      field("URLs", text, "One a line, or the text of an M3U playlist."),
      field("Or choose a playlist file", file),
      field("Tags for all of them", tags),
      report,
    ],
    async submit() {
      const playlist = { text: text.value, tags: commaList(tags.value) };
      const { added, refused } = await changeStreams("POST", "streams/import", playlist);
      const outcome = `Added ${count(added.length, "stream")}`;
      if (!refused.length) return void toast("good", outcome);
      const lines = refused
        .slice(0, MOST_REFUSALS_SHOWN)
        .map(({ line, error }) => h("li", `Line ${line}: ${error}`));
      fill(
        report,
        h(
          "div.advice",
          h("strong", `${outcome}, and left out ${count(refused.length, "line")}`),
          h("ul", lines),
        ),
      );
      return false;
    },
  });
}
