// Import a list of streams, and export one.

import { get } from "../daemon/api.js";
import { changeStreams } from "../daemon/fleet.js";
import { fill, h } from "../lib/dom.js";
import { capitalised, commaList, count } from "../lib/format.js";
import { button } from "../parts/controls.js";
import { toast } from "../parts/toasts.js";
import { openForm } from "./dialog.js";
import { choice, field, textInput } from "./fields.js";

const MOST_REFUSALS_SHOWN = 20;

export function openImportForm() {
  const text = h("textarea", { rows: 7, required: true, spellcheck: "false", wrap: "off" });
  const tags = textInput();
  const report = h("div", { role: "status" });
  const variables = h("textarea", { rows: 2, spellcheck: "false", wrap: "off" });
  const restream = textInput("", { placeholder: "frigate.local" });
  const file = h("input", { type: "file", accept: ".m3u,.m3u8,.txt,.csv,.tsv,.yml,.yaml,.json" });
  file.addEventListener("change", async () => {
    if (file.files.length) text.value = decoded(await file.files[0].arrayBuffer());
  });
  openForm({
    title: "Import streams",
    action: "Import",
    build: () => [
      field("URLs", text, "One a line, or an M3U playlist, a CSV table, or a Frigate or go2rtc config."),
      field("Or choose a file", file),
      field("Tags for all of them", tags),
      h(
        "details",
        h("summary", "Frigate and go2rtc"),
        h(
          "div.pair",
          field("Variables", variables, "For placeholders: NAME=VALUE, one a line."),
          field("Restream", restream, "go2rtc's host, to read from it and not the cameras."),
        ),
      ),
      report,
    ],
    async submit() {
      const pairs = [...variables.value.matchAll(/^\s*(\w+)\s*=(.*)$/gm)];
      const { added, refused, notes } = await changeStreams("POST", "streams/import", {
        text: text.value,
        tags: commaList(tags.value),
        variables: Object.fromEntries(pairs.map(([, name, value]) => [name, value.trim()])),
        restream: restream.value.trim() || null,
      });
      for (const note of notes) toast("warn", capitalised(note));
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

export const exportButton = () => button("save", "Export", openExportForm);

function openExportForm() {
  const format = choice({ csv: "CSV, for a spreadsheet", m3u: "M3U, for a player" });
  const secrets = choice({ "": "Masked", true: "Written out" });
  const hint = "A stream whose password is masked cannot be imported again as it stands.";
  openForm({
    title: "Export streams",
    action: "Export",
    build: () => [field("Format", format), h("div.needs-admin", field("Secrets", secrets, hint))],
    async submit() {
      const { text } = await get("export", { format: format.value, secrets: secrets.value });
      const href = URL.createObjectURL(new Blob([text]));
      h("a", { href, download: `streams.${format.value}` }).click();
      URL.revokeObjectURL(href);
    },
  });
}

/** Windows and spreadsheets also save as UTF-16, and in the Western code page. */
function decoded(bytes) {
  const marked = { 0xff: "utf-16le", 0xfe: "utf-16be" }[new Uint8Array(bytes)[0]];
  try {
    return new TextDecoder(marked ?? "utf-8", { fatal: true }).decode(bytes);
  } catch {
    return new TextDecoder("windows-1252").decode(bytes);
  }
}
