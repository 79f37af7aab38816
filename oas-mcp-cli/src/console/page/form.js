// A form made from a schema. It gives JSON as text, so that a 64-bit number keeps its digits.
import { element } from "./element.js";

/** @typedef {Record<string, any>} Schema */
/** @typedef {{ node: HTMLElement, read: () => Promise<string | undefined> }} Field */

const MAX_DEPTH = 3;

/**
 * The schema with its references, its `allOf` and a nullable `anyOf` taken together.
 * @param {Schema} schema
 * @param {Schema} root
 * @returns {Schema}
 */
function flattened(schema, root) {
  const { $ref, allOf = [], ...own } = schema;
  const branches = (own.anyOf ?? []).filter((/** @type {Schema} */ branch) => branch.type !== "null");
  const parts = [root.$defs?.[$ref?.split("/").pop()], ...allOf, branches.length === 1 && branches[0]];
  const all = [...parts.filter(Boolean).map((part) => flattened(part, root)), own];
  const properties = Object.fromEntries(all.flatMap((part) => Object.entries(part.properties ?? {})));
  return Object.assign({}, ...all, { properties, required: all.flatMap((part) => part.required ?? []) });
}

/**
 * The fields of an object. It reads as absent if all of them are empty, unless it is required.
 * @param {Schema} schema
 * @param {Schema} root
 * @param {boolean} isRequired
 * @returns {Field}
 */
export function objectField(schema, root = schema, isRequired = true, depth = 0) {
  const { properties, required } = flattened(schema, root);
  const members = Object.entries(properties).map(([name, inner]) => {
    return { name, ...field(name, flattened(inner, root), root, required.includes(name), depth) };
  });
  async function read() {
    const values = await Promise.all(members.map((member) => member.read()));
    const indent = "  ".repeat(depth);
    const given = members.flatMap(({ name }, at) => (values[at] ? [`${indent}  ${JSON.stringify(name)}: ${values[at]}`] : []));
    if (given.length > 0) return `{\n${given.join(",\n")}\n${indent}}`;
    return isRequired && depth < 2 ? "{}" : undefined;
  }
  return { node: element("div", {}, ...members.map((member) => member.node)), read };
}

/**
 * @param {string} name
 * @param {Schema} schema
 * @param {Schema} root
 * @param {boolean} isRequired
 * @param {number} depth
 * @returns {Field}
 */
function field(name, schema, root, isRequired, depth) {
  const types = [schema.type ?? []].flat().filter((type) => type !== "null");
  const isFile = "base64" in schema.properties && "filename" in schema.properties;
  const kind = [isFile ? "file" : types.join(" or "), isRequired && "required"].filter(Boolean).join(", ");
  const title = [element("span", { className: "name" }, name), " ", element("span", { className: "quiet" }, kind)];
  if (!isFile && Object.keys(schema.properties).length > 0 && depth < MAX_DEPTH) {
    const { node, read } = objectField(schema, root, isRequired, depth + 1);
    return { node: element("fieldset", {}, element("legend", {}, ...title), node), read };
  }
  const { node, read } = isFile ? fileControl() : control(schema, types);
  node.setAttribute("name", name);
  const about = element("small", { className: "quiet" }, schema.description ?? "");
  return { node: element("label", { className: "field" }, element("span", {}, ...title), node, about), read };
}

/**
 * @param {Schema} schema
 * @param {string[]} types
 * @returns {Field}
 */
function control(schema, types) {
  /** @type {unknown[] | undefined} */
  const choices = schema.enum ?? (types.join() === "boolean" ? [true, false] : undefined);
  if (choices) {
    const options = choices.map((choice) => new Option(String(choice), JSON.stringify(choice)));
    const node = element("select", {}, new Option(), ...options);
    return { node, read: async () => node.value || undefined };
  }
  const isStructured = types.includes("array") || types.includes("object");
  const example = types.includes("array") ? "[…]" : "{…}";
  const placeholder = "default" in schema ? JSON.stringify(schema.default) : isStructured ? example : "";
  const node = isStructured ? element("textarea", { rows: 1, placeholder }) : element("input", { placeholder });
  async function read() {
    if (node.value === "") return undefined;
    return types.join() !== "string" && isJson(node.value) ? node.value.trim() : JSON.stringify(node.value);
  }
  return { node, read };
}

/** @returns {Field} */
function fileControl() {
  const node = element("input", { type: "file" });
  async function read() {
    const file = node.files?.[0];
    if (!file) return undefined;
    const reader = new FileReader();
    await new Promise((loaded, failed) => Object.assign(reader, { onload: loaded, onerror: failed }).readAsDataURL(file));
    return JSON.stringify({ base64: String(reader.result).split(",")[1] ?? "", filename: file.name });
  }
  return { node, read };
}

/** @param {string} text */
function isJson(text) {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
