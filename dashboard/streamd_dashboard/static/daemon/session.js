// Who is signed in, and what they may do.

import { Observable } from "../lib/observable.js";

export const ROLES = ["view", "rules", "admin"];

/** `{name, role}`, or null. It is known before any view is shown. */
export const caller = new Observable(null);

export const may = (role) => ROLES.indexOf(caller.value?.role) >= ROLES.indexOf(role);

// With this, the classes `needs-rules` and `needs-admin` hide what the role cannot use.
caller.watch((who) => (document.body.dataset.role = who?.role ?? ""));
