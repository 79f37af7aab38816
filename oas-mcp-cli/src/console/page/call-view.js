// Shows one call: its state, its result as a model would get it, and its request.
import { action, byId, count, element, span } from "./element.js";
import { tryParse } from "./json.js";

/** @typedef {import("./calls.js").Call} Call */

const STATES = { running: "Running…", succeeded: "Done", failed: "Failed", unsent: "Not sent", cancelled: "Cancelled", unknown: "Outcome unknown" };
/** Longer JSON is shown as plain text, which a browser lays out much faster. */
const MAX_INDENTED_LENGTH = 200_000;

/**
 * Makes a label with a call's state, and the API's status if there is one.
 * @param {Call} call
 */
export function stateLabel({ state, answer, isAsking }) {
  if (isAsking) return span("label asking", "Not sent yet");
  return span(`label ${state}`, answer?.status ? `${STATES[state]} · ${answer.status}` : STATES[state]);
}

/**
 * Makes the button that cancels a call, if it is still running.
 * @param {Call} call
 */
export function cancelButtons({ state, controller, isAsking }) {
  return state === "running" && !isAsking ? [action("Cancel call", () => controller.abort())] : [];
}

/** @param {Call | undefined} call */
export function showCall(call) {
  byId("outcome").hidden = !call;
  if (!call) return byId("report").replaceChildren();
  const { answer, note, request, milliseconds } = call;
  const time = span("quiet", milliseconds === undefined ? "" : `${milliseconds.toLocaleString("en")} ms`);
  byId("state").replaceChildren(stateLabel(call), time, ...cancelButtons(call));

  /** @type {HTMLElement[]} */
  const parts = note ? [element("p", { className: "note" }, note)] : [];
  if (answer?.result) {
    parts.push(element("h3", {}, answer.result.isError ? "Error" : "Result"));
    parts.push(element("div", { id: call.tool ? "result" : "script-result" }, ...answer.result.content.map(block)));
  }
  if (request) parts.push(element("h3", {}, "Request"), element("pre", { id: "request", tabIndex: 0 }, request.trimEnd()));
  if (answer?.calls) parts.push(element("h3", {}, count(answer.calls.length, "call")));
  if (answer?.calls?.length) parts.push(innerCalls(answer.calls));
  byId("report").replaceChildren(...parts);
}

/** @param {import("./calls.js").Block} content */
function block({ type, text, data, mimeType, resource }) {
  const src = `data:${mimeType};base64,${data}`;
  if (type === "image") return element("img", { src, alt: `The reply, as ${mimeType}` });
  if (type === "audio") return element("audio", { src, controls: true });
  if (type === "text") return isCompactJson(text) ? indented(text) : element("pre", { tabIndex: 0 }, text);
  const href = `data:application/octet-stream;base64,${resource.blob}`;
  return element("p", {}, element("a", { href, download: "reply" }, `Save the ${resource.mimeType}`));
}

/**
 * Whether a text is JSON without a layout of its own.
 * @param {string} text
 */
function isCompactJson(text) {
  if (text.length > MAX_INDENTED_LENGTH || !/^[[{]/.test(text) || tryParse(text) === undefined) return false;
  return !/\s/.test(text.replace(/"(?:[^"\\]|\\.)*"/g, ""));
}

/**
 * Lays JSON out with nested elements, so that its text stays exactly what a model gets.
 * @param {string} json
 */
function indented(json) {
  const root = element("pre", { className: "json", tabIndex: 0 });
  /** @type {HTMLElement} */
  let line = root;
  for (const [token] of json.matchAll(/"(?:[^"\\]|\\.)*":?|\[\]|\{\}|[[\]{},]|[^"[\]{},]+/g)) {
    if (token === "}" || token === "]") line = line.parentElement ?? root;
    line.append(token.startsWith('"') ? span(token.endsWith(":") ? "key" : "string", token) : token);
    if (token === "{" || token === "[") line = line.appendChild(element("div", {}));
    else if (token === ",") line = (line.parentElement ?? root).appendChild(element("div", {}));
  }
  return root;
}

/** @param {import("./calls.js").InnerCall[]} calls */
function innerCalls(calls) {
  const head = element("tr", {}, ...["Line", "Call", "Outcome", "ms"].map((name) => element("th", {}, name)));
  const rows = calls.map((call) =>
    element(
      "tr",
      {},
      element("td", { className: "quiet" }, String(call.line ?? "")),
      element("td", {}, element("code", {}, `${call.tool} `, span("quiet", call.arguments))),
      element("td", { className: call.failed ? "error" : "" }, call.outcome),
      element("td", { className: "quiet" }, String(call.milliseconds)),
    ),
  );
  return element("table", { id: "calls" }, element("thead", {}, head), element("tbody", {}, ...rows));
}
