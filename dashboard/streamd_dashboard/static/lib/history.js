// The browser's history: an entry for each address, and one on top of it for each open dialog.
//
// A dialog that is closed by hand leaves its entry behind, since going back is asynchronous and
// would race with a link that the dialog follows. Such an entry is reused, or passed over.

const dialogs = () => [...document.querySelectorAll("dialog[open]")];
const present = () => ({ url: location.href, depth: history.state?.dialogs ?? 0 });

let entry = present();

export function enterAddress(url) {
  history[entry.depth ? "replaceState" : "pushState"](null, "", url);
  entry = present();
}

/** Call once a dialog is open, so that Back closes it. */
export function enterDialog() {
  if (entry.depth < dialogs().length) history.pushState({ dialogs: entry.depth + 1 }, "");
  entry = present();
}

export function closeDialogs(kept = 0) {
  for (const dialog of dialogs().slice(kept)) dialog.close();
}

/** Calls back when Back or Forward leads to another address. */
export function followHistory(onAddress) {
  addEventListener("popstate", () => {
    const left = entry;
    entry = present();
    if (entry.url !== left.url) {
      closeDialogs();
      onAddress();
    } else if (dialogs().length > entry.depth) closeDialogs(entry.depth);
    else if (entry.depth < left.depth) history.back();
  });
}
