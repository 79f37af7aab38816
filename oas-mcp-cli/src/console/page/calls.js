// The calls and script runs of this page. They hold replies and secrets, so they are never stored.
import { confirmed } from "./confirm.js";
import { ask, NoAnswer } from "./connection.js";
import { isSame, parse } from "./json.js";

/** @typedef {{ type: string, text: string, data: string, mimeType: string, resource: Record<string, string> }} Block */
/** @typedef {{ line: number | null, tool: string, arguments: string, outcome: string, failed: boolean, milliseconds: number }} InnerCall */
/** @typedef {{ status?: number, result?: { isError: boolean, content: Block[] }, calls?: InnerCall[] }} Answer */

/**
 * @typedef {object} Call
 * @property {string} tool The tool's name, or empty for a script.
 * @property {string} risk
 * @property {string} input The arguments as JSON, or the script.
 * @property {boolean} isPreview Whether it only shows its request.
 * @property {Date} began
 * @property {AbortController} controller
 * @property {"running" | "succeeded" | "failed" | "unsent" | "cancelled" | "unknown"} state
 * @property {boolean} [isAsking] Whether it waits for the user to confirm it.
 * @property {boolean} [isSent] Whether the console was asked to send it.
 * @property {number} [milliseconds]
 * @property {string} [request]
 * @property {string} [note]
 * @property {Answer} [answer]
 */

const MAX_CALLS = 100;
const NOT_SENT = "Nothing was sent.";

/**
 * The newest is first.
 * @type {Call[]}
 */
export const calls = [];
/** @type {((call: Call) => void)[]} */
const listeners = [];

/**
 * Calls the listener when a call begins, is sent or ends.
 * @param {(call: Call) => void} listener
 */
export function onCallChange(listener) {
  listeners.push(listener);
}

/**
 * Records a call while `work` makes it. Whatever `work` throws becomes the call's outcome.
 * @param {Pick<Call, "tool" | "risk" | "input" | "isPreview">} subject
 * @param {(call: Call) => Promise<void>} work
 */
export async function track(subject, work) {
  /** @type {Call} */
  const call = { ...subject, began: new Date(), controller: new AbortController(), state: "running" };
  calls.unshift(call);
  // Previews are counted apart, so that they push no call out of the history.
  const oldest = calls.filter(({ isPreview }) => isPreview === call.isPreview).slice(MAX_CALLS);
  for (const old of oldest.filter(({ state }) => state !== "running")) calls.splice(calls.indexOf(old), 1);
  announce(call);
  try {
    await work(call);
    call.state = call.isSent ? (call.answer?.result?.isError ? "failed" : "succeeded") : "unsent";
  } catch (failure) {
    Object.assign(call, outcomeOf(call, failure));
  }
  announce(call);
}

/**
 * Has the console send a call, once the user has agreed if it is destructive or repeats a write.
 * @param {Call} call
 * @param {string} path
 * @param {string | Blob} body
 */
export async function send(call, path, body) {
  const question = questionAbout(call);
  if (question && !(await agreedTo(call, question))) {
    call.note = `Cancelled. ${NOT_SENT}`;
    return;
  }
  const { signal } = call.controller;
  signal.throwIfAborted();
  call.isSent = true;
  announce(call);
  const start = performance.now();
  call.answer = await ask(path, { query: { send: "", ...(question && { confirmed: "" }) }, body, signal });
  call.milliseconds = Math.round(performance.now() - start);
}

/**
 * @param {Call} call
 * @param {string} question
 */
async function agreedTo(call, question) {
  call.isAsking = true;
  announce(call);
  const hasAgreed = await confirmed(question, call.request ?? call.input);
  call.isAsking = false;
  return hasAgreed;
}

/** @param {Call} call */
function questionAbout(call) {
  const writes = calls.filter(({ isSent, risk }) => isSent && risk !== "read");
  const recent = writes.filter(({ state }, index) => index === 0 || state === "running");
  if (call.risk !== "read" && recent.some((earlier) => repeats(call, earlier))) {
    return call.tool ? "Send the same request again?" : "Run the same script again? It may repeat its writes.";
  }
  if (call.risk !== "destructive") return "";
  return call.tool ? "Send this destructive request?" : "Run this script, which may make destructive calls?";
}

/**
 * `_pick` shapes only the result, so calls that differ in nothing else send the same request.
 * @param {Call} call
 * @param {Call} earlier
 */
function repeats(call, earlier) {
  if (call.tool !== earlier.tool) return false;
  if (!call.tool) return call.input === earlier.input;
  const [now, before] = [call, earlier].map(({ input }) => ({ ...parse(input), _pick: undefined }));
  return isSame(now, before);
}

/**
 * @param {Call} call
 * @param {unknown} failure
 * @returns {Partial<Call>}
 */
function outcomeOf({ controller, isSent, risk }, failure) {
  const isCancelled = controller.signal.aborted;
  const cause = isCancelled ? "Cancelled." : failure instanceof Error ? failure.message : String(failure);
  // Any other failure is the console's own refusal.
  const wasCutOff = isSent && (isCancelled || failure instanceof NoAnswer);
  if (!wasCutOff) return { state: "unsent", isSent: false, note: `${cause} ${NOT_SENT}` };
  if (risk === "read") return { state: isCancelled ? "cancelled" : "failed", note: `${cause} It only reads, so nothing has changed.` };
  return { state: "unknown", note: `${cause} It may have reached the API, so check before you send it again.` };
}

/** @param {Call} call */
function announce(call) {
  for (const listener of listeners) listener(call);
}

// Leaving the page would cut a write off, and lose its outcome.
addEventListener("beforeunload", (event) => {
  if (calls.some(({ state, isSent, risk }) => state === "running" && isSent && risk !== "read")) event.preventDefault();
});
