// The open tool: its arguments as a form or as JSON, its draft, and the buttons that call it.
import { onCallChange, send, track } from "./calls.js";
import { ask, pathFor } from "./connection.js";
import { draftStore } from "./drafts.js";
import { InputError } from "./editors.js";
import { byId, element, span, withCode } from "./element.js";
import { withContents } from "./files.js";
import { argumentsForm } from "./form.js";
import { checkStale, showOutcomeOf } from "./history.js";
import { format, isObject, isSame, member, parse, tryParse } from "./json.js";
import { documentedFields, fieldsIn, markPicked, outline } from "./outline.js";
import { secretsOf } from "./secrets.js";

/** @typedef {import("./catalog.js").Tool} Tool */
/** @typedef {{ title: string, max_file_bytes: number, max_request_bytes: number }} Api */

/**
 * Every tool that has been opened. Its form stays in memory, with the secrets and files that a draft lacks.
 * @type {Map<string, ToolPanel>}
 */
const panels = new Map();
/** @type {ToolPanel | undefined} */
let opened;

/**
 * Returns a tool's panel, ready to be shown.
 * @param {Tool} tool
 * @param {Api} api
 */
export async function panelFor(tool, api) {
  const known = panels.get(tool.name);
  if (known) return known;
  const panel = new ToolPanel(tool, await ask(pathFor("tools", tool.name)), api);
  await panel.loadOutline(documentedFields(tool.name));
  panel.isReplyDocumented = panel.outline.childElementCount > 0;
  panels.set(tool.name, panel);
  return panel;
}

class ToolPanel {
  outline = element("ul", {});
  isReplyDocumented = false;
  /**
   * The text of the JSON editor, while that is in use.
   * @type {string | undefined}
   */
  json;

  /**
   * @param {Tool} definition
   * @param {{ description: string, inputSchema: import("./schema.js").Schema }} listed The tool as MCP lists it.
   * @param {Api} api
   */
  constructor(definition, listed, api) {
    this.tool = definition.name;
    this.definition = definition;
    this.listed = listed;
    this.api = api;
    this.secrets = secretsOf(listed.inputSchema, `${this.tool} ${definition.path}`);
    this.form = argumentsForm(listed.inputSchema, this.secrets);
    this.drafts = draftStore(api.title, this.tool);
    const draft = this.drafts.load();
    this.isSaved = draft !== undefined;
    if (typeof draft === "string") this.json = draft;
    else this.form.restore(draft);
  }

  show() {
    opened = this;
    const { name, method, path, risk } = this.definition;
    byId("name").textContent = name;
    byId("operation").replaceChildren(span(`label ${risk}`, risk), element("code", {}, `${method} ${path}`));
    byId("description").textContent = this.listed.description;
    byId("listed").textContent = format(this.listed);
    byId("fields").replaceChildren(this.form.fields.size > 0 ? this.form.node : span("quiet", "This tool takes none."));
    showProblem();
    this.showEditor();
    this.showOutline();
    showOutcomeOf(this);
  }

  showEditor() {
    byId("as-json").checked = byId("fields").hidden = this.json !== undefined;
    byId("json").hidden = this.json === undefined;
    byId("json").value = this.json ?? "";
    this.showDraftState();
  }

  showDraftState() {
    const typed = this.json ?? format(this.tryRead() ?? {});
    const isPartial = typed !== "" && this.secrets.storable(typed) !== typed;
    byId("saved").textContent = isPartial ? "The draft omits possible secrets and files" : "Draft saved";
    byId("saved").hidden = !this.isSaved && !isPartial;
  }

  /** Returns the arguments, or throws an error that says what is wrong with them. */
  read() {
    if (this.json === undefined) return this.form.read();
    let value;
    try {
      value = parse(this.json.trim() || "{}");
    } catch (slip) {
      throw new InputError(`The arguments are not valid JSON: ${/** @type {Error} */ (slip).message}.`, byId("json"));
    }
    if (!isObject(value)) throw new InputError("The arguments must be a JSON object.", byId("json"));
    return value;
  }

  tryRead() {
    try {
      return this.read();
    } catch {
      return undefined;
    }
  }

  /** @param {string} input */
  holds(input) {
    return isSame(this.tryRead(), parse(input));
  }

  /**
   * Puts these arguments into the editor. If the form has no place for one, they go into the JSON editor.
   * @param {string} input
   */
  restore(input) {
    const fits = Object.keys(parse(input)).every((name) => this.form.fields.has(name));
    if (this.json === undefined && fits) this.form.write(parse(input));
    else this.json = input;
    this.showEditor();
    this.noteEdit();
  }

  /** Carries the arguments to the other editor. If that cannot hold them, the current one stays. */
  switchEditor() {
    try {
      const value = this.read();
      if (this.json !== undefined) this.form.write(value);
      this.json = this.json === undefined ? format(value) : undefined;
      this.noteEdit();
    } catch (problem) {
      showProblem(problem);
    }
    this.showEditor();
  }

  clear() {
    this.form = argumentsForm(this.listed.inputSchema, this.secrets);
    this.json = undefined;
    this.show();
    this.noteEdit();
  }

  noteEdit() {
    this.isSaved = this.drafts.save(this.json === undefined ? this.form.save() : this.secrets.storable(this.json));
    this.showDraftState();
    showProblem();
    checkStale();
    markPicked(this.picked());
  }

  /** @param {import("./outline.js").Source} source */
  async loadOutline(source) {
    this.outline = await outline(source, this.form.fields.has("_pick") ? (path) => this.togglePick(path) : undefined);
  }

  showOutline() {
    byId("reply").hidden = this.outline.childElementCount === 0;
    byId("pick-hint").hidden = !this.form.fields.has("_pick");
    byId("outline").replaceChildren(this.outline);
    markPicked(this.picked());
  }

  /** @returns {unknown[]} */
  picked() {
    return [member(this.tryRead(), "_pick") ?? []].flat();
  }

  /** @param {string} path */
  togglePick(path) {
    try {
      const before = this.picked();
      const after = before.includes(path) ? before.filter((other) => other !== path) : [...before, path];
      this.restore(format({ ...this.read(), _pick: after.length > 0 ? after : undefined }));
    } catch (problem) {
      showProblem(problem);
    }
  }

  /**
   * Shows the request that the arguments make, and unless `isPreview` sends it.
   * @param {boolean} isPreview
   */
  call(isPreview) {
    let input;
    try {
      input = format(this.read());
    } catch (problem) {
      return showProblem(problem);
    }
    showProblem();
    const path = pathFor("tools", this.tool);
    track({ tool: this.tool, risk: this.definition.risk, input, isPreview }, async (call) => {
      const body = await withContents(call.input, this.api);
      const { request, result } = await ask(path, { body, signal: call.controller.signal });
      Object.assign(call, { request, answer: { result } });
      if (request && !isPreview) await send(call, path, body);
    });
  }
}

/**
 * Says what is wrong with the typed arguments and goes there, or clears the message.
 * @param {unknown} [problem]
 */
function showProblem(problem) {
  for (const control of byId("form").querySelectorAll("[aria-invalid]")) control.ariaInvalid = null;
  byId("problem").replaceChildren(...withCode(problem instanceof Error ? problem.message : ""));
  byId("problem").hidden = !problem;
  if (!(problem instanceof InputError)) return;
  problem.control.ariaInvalid = "true";
  problem.control.focus();
}

/**
 * Enter in a field calls a read. For any other tool, it only starts a new line.
 * @param {KeyboardEvent} event
 */
function callOnEnter(event) {
  const isPlainEnter = event.key === "Enter" && !event.shiftKey && !event.isComposing;
  if (!isPlainEnter || opened?.definition.risk !== "read" || !(event.target instanceof HTMLTextAreaElement)) return;
  event.preventDefault();
  if (!event.repeat) opened.call(false);
}

// Where the document describes no reply, the outline is that of the last whole one.
onCallChange(async ({ tool, state, input, answer }) => {
  const panel = panels.get(tool);
  if (!panel || panel.isReplyDocumented || state !== "succeeded" || member(parse(input), "_pick")) return;
  await panel.loadOutline(fieldsIn(tryParse(answer?.result?.content[0]?.text ?? "")));
  if (panel === opened) panel.showOutline();
});

byId("as-json").addEventListener("change", () => opened?.switchEditor());
byId("fields").addEventListener("input", () => opened?.noteEdit());
byId("fields").addEventListener("keydown", callOnEnter);
byId("json").addEventListener("input", () => {
  if (opened) opened.json = byId("json").value;
  opened?.noteEdit();
});
byId("clear").addEventListener("click", () => opened?.clear());
byId("preview").addEventListener("click", () => opened?.call(true));
byId("send").addEventListener("click", () => opened?.call(false));
