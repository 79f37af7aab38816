import { element } from "./element.js";
import { objectField } from "./form.js";

/** @typedef {{ name: string, method: string, path: string, risk: string, tags: string[], tokens: number }} Tool */
/** @typedef {{ method: string, path: string, reason: string }} Skipped */
/** @typedef {{ type: string, text: string, data: string, mimeType: string, resource: Record<string, string> }} Block */

const token = new URLSearchParams(location.search).get("token") ?? "";
const byId = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ (document.getElementById(id));
const span = (/** @type {string} */ className, /** @type {string} */ text) => element("span", { className }, text);
const number = new Intl.NumberFormat("en").format;

/**
 * @param {string} path
 * @param {Record<string, string>} query
 * @param {string} [body]
 */
async function ask(path, query = {}, body) {
  const options = body === undefined ? {} : { method: "POST", body };
  const response = await fetch(`${path}?${new URLSearchParams({ ...query, token })}`, options);
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** @type {{ title: string, base_url: string, obstacle?: string, tools: Tool[], skipped: Skipped[], tags: { name: string, tools: number }[] }} */
const api = await ask("/tools");
const rows = new Map(api.tools.map((tool) => [tool.name, { tool, node: row(tool) }]));
/** @type {{ tool: Tool, form: import("./form.js").Field } | undefined} */
let opened;
// An answer that a later question has overtaken is dropped.
const turns = { search: 0, open: 0 };
let isCalling = false;

/** @param {Tool[]} tools */
function totals(tools) {
  const tokens = tools.reduce((sum, tool) => sum + tool.tokens, 0);
  return `${number(tools.length)} ${tools.length === 1 ? "tool" : "tools"}, about ${number(tokens)} tokens`;
}

/** @param {Tool} tool */
function row(tool) {
  const button = element("button", { tabIndex: -1, onclick: () => open(tool, button) });
  button.append(span("name", tool.name), span(tool.risk, tool.risk));
  button.append(span("quiet", `${tool.method} ${tool.path}`), span("quiet", `${number(tool.tokens)} tokens`));
  return element("li", {}, button);
}

async function filter() {
  const [query, tag, risk] = ["search", "tag", "risk"].map((id) => byId(id).value);
  const turn = ++turns.search;
  const holds = (/** @type {string} */ text) => text.toLowerCase().includes(query.trim().toLowerCase());
  byId("tag").disabled = risk === "left-out";
  if (risk === "left-out") {
    const skipped = api.skipped.filter(({ method, path }) => holds(`${method} ${path}`));
    const items = skipped.map(({ method, path, reason }) => element("div", {}, span("name", `${method} ${path}`), span("quiet", reason)));
    byId("list").replaceChildren(...items.map((item) => element("li", {}, item)));
    byId("shown").textContent = `${number(skipped.length)} left out`;
    return;
  }
  /** @type {string[]} */
  const ranked = query.trim() ? await ask("/search", { q: query }) : [];
  if (turn !== turns.search) return;
  const spelled = api.tools.filter((tool) => holds(tool.name) || holds(tool.path)).map((tool) => tool.name);
  const found = [...new Set([...ranked, ...spelled])].flatMap((name) => rows.get(name) ?? []);
  const shown = found.filter(({ tool }) => (!tag || tool.tags.includes(tag)) && (!risk || tool.risk === risk));
  byId("list").replaceChildren(...shown.map(({ node }) => node));
  byId("list").scrollTop = 0;
  byId("shown").textContent = totals(shown.map(({ tool }) => tool));
  offer(shown[0]?.node.querySelector("button"));
}

/**
 * Makes this row the list's one tab stop.
 * @param {HTMLButtonElement | null | undefined} button
 */
function offer(button) {
  if (!button) return;
  for (const other of byId("list").querySelectorAll('[tabindex="0"]')) other.setAttribute("tabindex", "-1");
  button.tabIndex = 0;
}

/**
 * @param {Tool} tool
 * @param {HTMLButtonElement} button
 */
async function open(tool, button) {
  const turn = ++turns.open;
  const listed = await ask(`/tools/${tool.name}`).catch(showFailure);
  if (!listed || turn !== turns.open) return;
  opened = { tool, form: objectField(listed.inputSchema) };
  for (const { node } of rows.values()) node.firstElementChild?.removeAttribute("aria-current");
  button.setAttribute("aria-current", "true");
  offer(button);
  byId("name").textContent = tool.name;
  byId("operation").replaceChildren(element("code", {}, `${tool.method} ${tool.path}`), span(tool.risk, tool.risk));
  byId("description").textContent = listed.description;
  byId("listed").textContent = JSON.stringify(listed, null, 2);
  byId("fields").replaceChildren(opened.form.node);
  byId("outcome").replaceChildren();
  byId("welcome").hidden = true;
  byId("tool").hidden = byId("as-json").checked = false;
  await switchEditor();
  byId("name").focus();
}

async function switchEditor() {
  const asJson = byId("as-json").checked;
  byId("json").value = (await opened?.form.read()) ?? "{}";
  byId("json").hidden = !asJson;
  byId("fields").hidden = asJson;
}

/** @param {string} request */
function confirmed(request) {
  const dialog = /** @type {HTMLDialogElement} */ (document.getElementById("confirm"));
  byId("doomed").textContent = request;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

/** @param {boolean} send */
async function call(send) {
  // A second press while a write is under way would send it twice.
  if (!opened || isCalling) return;
  const { tool, form } = opened;
  isCalling = true;
  try {
    const body = byId("as-json").checked ? byId("json").value : await form.read();
    let outcome = await ask(`/tools/${tool.name}`, {}, body);
    const isDestructive = tool.risk === "destructive";
    if (send && outcome.request && (!isDestructive || (await confirmed(outcome.request)))) {
      byId("outcome").replaceChildren(span("quiet", "Calling…"));
      outcome = await ask(`/tools/${tool.name}`, isDestructive ? { send: "", confirmed: "" } : { send: "" }, body);
    }
    if (opened.tool === tool) show(outcome);
  } catch (failure) {
    showFailure(failure);
  } finally {
    isCalling = false;
  }
}

/** @param {{ request?: string, result?: { isError: boolean, content: Block[] } }} outcome */
function show({ request, result }) {
  const parts = request ? [element("h3", {}, "Request"), element("pre", { id: "request", tabIndex: 0 }, request)] : [];
  if (result) {
    const title = result.isError ? element("h3", { className: "error" }, "Error") : element("h3", {}, "Result");
    parts.push(title, element("div", { id: "result" }, ...result.content.map(block)));
  }
  byId("outcome").replaceChildren(...parts);
  byId("outcome").scrollIntoView({ block: "nearest" });
}

/** @param {Block} content */
function block({ type, text, data, mimeType, resource }) {
  const src = `data:${mimeType};base64,${data}`;
  if (type === "image") return element("img", { src, alt: `The reply, as ${mimeType}` });
  if (type === "audio") return element("audio", { src, controls: true });
  if (type === "text") return element("pre", { tabIndex: 0 }, text);
  return element("a", { href: `data:application/octet-stream;base64,${resource.blob}`, download: "reply" }, `Save the ${resource.mimeType}`);
}

/** @param {unknown} failure */
function showFailure(failure) {
  const message = failure instanceof TypeError ? "The console does not answer. Is it still running?" : String(failure);
  byId("outcome").replaceChildren(element("pre", { className: "error" }, message));
}

/** @param {KeyboardEvent} event */
function navigate(event) {
  const target = /** @type {HTMLElement} */ (event.target);
  const item = target.closest("li");
  /** @type {Element | null | undefined} */
  let next;
  if (event.key === "/" && !target.matches("input, textarea, select")) next = byId("search");
  else if (event.key === "ArrowDown" && target.id === "search") next = byId("list").querySelector("button");
  else if (event.key === "ArrowDown") next = item?.nextElementSibling?.firstElementChild;
  else if (event.key === "ArrowUp" && item) next = item.previousElementSibling?.firstElementChild ?? byId("search");
  if (!(next instanceof HTMLElement)) return;
  event.preventDefault();
  if (next instanceof HTMLButtonElement) offer(next);
  next.focus();
}

document.title = `${api.title} · oas-mcp console`;
byId("api").textContent = api.title || "oas-mcp";
byId("base-url").textContent = api.obstacle ? "" : api.base_url;
byId("totals").textContent = `${totals(api.tools)}; ${number(api.skipped.length)} left out`;
byId("obstacle").textContent = `No call can be made: ${api.obstacle}.`;
byId("obstacle").hidden = !api.obstacle;
byId("tag").append(...api.tags.map(({ name, tools }) => new Option(`${name} (${tools})`, name)));
byId("left-out").textContent = `Left out (${number(api.skipped.length)})`;
for (const id of ["search", "tag", "risk"]) byId(id).addEventListener("input", () => filter().catch(showFailure));
byId("as-json").addEventListener("change", switchEditor);
byId("preview").addEventListener("click", () => call(false));
byId("form").addEventListener("submit", (event) => {
  event.preventDefault();
  call(true);
});
document.addEventListener("keydown", navigate);
await filter();
