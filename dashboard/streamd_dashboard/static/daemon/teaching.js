// Examples and answers. A source is `{stream}`, `{alert}` or `{scene}`, or `{file}` for a picture.

import { apiUrl, named, request, send } from "./api.js";

export const answersOf = (rule) => `${named("rules", rule)}/answers`;

export const pictureOf = (id) => apiUrl(`${named("examples", id)}/picture`);

export const addExample = (source) => post("examples", source);

export const addAnswer = (rule, verdict, source) => post(answersOf(rule), { ...source, verdict });

export const undoAnswer = ({ rule, id }) => send("DELETE", named(answersOf(rule), id));

/** The term for a rule as its answers have left it. */
export const taught = (rule) => (/^\w+$/.test(rule) ? `taught:${rule}` : `taught:"${rule}"`);

export const examplesIn = (query) =>
  [...query.matchAll(/\blike:([0-9a-f]+)/gi)].map(([, id]) => id.toLowerCase());

async function post(path, { file, ...parameters }) {
  return (await request(apiUrl(path, parameters), { method: "POST", body: file })).json();
}
