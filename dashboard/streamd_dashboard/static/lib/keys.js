// Single-key shortcuts, which give way to typing and to dialogs.

export function shortcuts(actions, signal) {
  function press(event) {
    const isBusy = event.target.closest?.("input, textarea, select, dialog");
    const action = actions[event.key];
    if (!action || isBusy || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }
  addEventListener("keydown", press, { signal });
}
