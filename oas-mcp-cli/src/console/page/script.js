// The panel in which a script is written and run.
import { send, track } from "./calls.js";
import { ask, pathFor } from "./connection.js";
import { draftStore } from "./drafts.js";
import { byId } from "./element.js";
import { checkStale, showOutcomeOf } from "./history.js";
import { secretsOf } from "./secrets.js";

/** @typedef {import("./catalog.js").Tool} Tool */

/**
 * The judge of each tool that a script has named.
 * @type {Map<string, ReturnType<typeof secretsOf>>}
 */
const judges = new Map();

/**
 * Whether a script may hold a secret, by the general rules or by the schema of a tool that it names.
 * @param {string} code
 * @param {Tool[]} tools
 */
async function mayHoldSecret(code, tools) {
  const words = new Set(code.match(/\w+/g));
  const named = tools.filter(({ name }) => words.has(name));
  for (const { name, path } of named.filter(({ name }) => !judges.has(name))) {
    judges.set(name, secretsOf((await ask(pathFor("tools", name))).inputSchema, `${name} ${path}`));
  }
  return [secretsOf(), ...named.map(({ name }) => judges.get(name))].some((judge) => judge?.storable(code) !== code);
}

/**
 * Sets the panel up, and returns the function that shows it with a tool's types.
 * @param {{ title: string, tools: Tool[], script_risks?: string[] }} api `script_risks` are those that have a script tool.
 */
export function scriptPanel({ title, tools, script_risks: risks }) {
  const editor = byId("code");
  const drafts = draftStore(title, "");
  /** The tool whose types were asked for last. */
  let typesOf = "";

  function run() {
    const [input, risk] = [editor.value, byId("ceiling").value];
    track({ tool: "", risk, input, isPreview: false }, (call) => send(call, `/scripts/${risk}`, input));
  }

  async function noteEdit() {
    checkStale();
    const code = editor.value;
    // If the console cannot be asked for a schema, the last draft stays.
    const isSecret = await mayHoldSecret(code, tools).catch(() => undefined);
    if (isSecret === undefined || code !== editor.value) return;
    byId("script-unsaved").hidden = drafts.save(isSecret ? undefined : code) || !code;
  }

  /** @param {string} input */
  function restore(input) {
    editor.value = input;
    noteEdit();
  }

  editor.value = drafts.load() ?? "";
  byId("scripts-off").hidden = Boolean(risks);
  byId("script-form").hidden = !risks;
  byId("ceiling").append(...(risks ?? []).map((risk) => new Option(risk)));
  byId("run").addEventListener("click", run);
  editor.addEventListener("input", noteEdit);
  editor.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    if (!event.repeat) run();
  });

  return async function show(/** @type {string} */ tool) {
    showOutcomeOf({ tool: "", holds: (input) => input === editor.value, restore });
    typesOf = tool;
    const text = risks && tool ? await ask(pathFor("types", tool)).catch((failure) => failure.message) : "";
    if (tool === typesOf) Object.assign(byId("types"), { textContent: text, hidden: !text });
  };
}
