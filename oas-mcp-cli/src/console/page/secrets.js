// Decides what a draft must not store. A wrong guess here only costs some typing, so it errs towards secrecy.
import { format, isObject, isSame, tryParse } from "./json.js";
import { alternatives, isFile } from "./schema.js";

/** @typedef {import("./schema.js").Schema} Schema */

/** These match a name in snake case. */
const SECRET_NAMES = [
  /pass(word|wd|phrase|code)|secret|token|credential|cookie|signature|authorization|mnemonic|kubeconfig|base64/,
  /(^|_)(pass|pwd|auth|bearer|session|jwt|t?otp|pin|cv[vc]|ssn|dsn|sig|headers|login_code|card_number|connection_string)(_|$)/,
  /(^|api|access|private|master|admin|app|client|license|encryption|signing|ssh|subscription|service|shared)_?keys?($|_)/,
];
/**
 * These match a bearer token, a key with a well-known prefix, a PEM block, a URL with a password, and a data URL.
 * A plain word after the prefix is prose, as in "Basic information".
 */
const SECRET_VALUES = /\b(Bearer +|Basic +(?![A-Z]?[a-z]+\b))[\w+/=.-]{8}|\b(sk|pk|rk|gh[opsur]|github_pat|glpat|xox[a-z])[_-](?![a-z]{1,7}(?![\w-]))\w|\beyJ|-----BEGIN|:\/\/[^\s/]+@|;base64,/;
/** A long text would be slow to search at each key press, and is probably the content of a file. */
const MAX_TEXT_LENGTH = 100_000;

/** @param {string} name */
function snakeCase(name) {
  return name.replace(/([a-z\d])([A-Z])/g, "$1_$2").replace(/[^a-z\d]+/gi, "_").toLowerCase();
}

/**
 * Returns the judge of one tool's arguments, or without a schema that of a script.
 * @param {Schema} root
 * @param {string} tool The tool's name and path.
 */
export function secretsOf(root = {}, tool = "") {
  const declared = declaredNames(root, root);

  /** @param {string} name */
  const isSecretName = (name) => declared.has(name) || SECRET_NAMES.some((pattern) => pattern.test(snakeCase(name)));
  // A tool such as `updateSecret` may call its secret `data` or `value`.
  if (isSecretName(tool)) declared.add("body");

  /**
   * Whether a text looks like a secret, or assigns something to a secret's name.
   * @param {string} text
   * @param {string} name The name of its field.
   */
  function isSecretText(text, name = "") {
    if (text.length > MAX_TEXT_LENGTH || SECRET_VALUES.test(text)) return true;
    const words = [...text.matchAll(/([\w.$-]+)(\\?["']?\s*[:=])?/g)];
    if (words.some(([, word, assigns]) => assigns && isSecretName(word))) return true;
    const isGenerated = (/** @type {string} */ run) => /\d/.test(run) && /[a-z]/i.test(run);
    const namesIdentifier = /(^|_)(s?ids?|sha|ref|commit|hash|digest)$/.test(snakeCase(name));
    return !namesIdentifier && (text.match(/[a-z\d]{16,}/gi) ?? []).some(isGenerated);
  }

  /**
   * @param {unknown} value
   * @param {string} name
   * @returns {unknown}
   */
  function scrubbed(value, name) {
    if (isSecretName(name) || (typeof value === "string" && isSecretText(value, name))) return undefined;
    if (Array.isArray(value)) return value.map((item) => scrubbed(item, name)).filter((item) => item !== undefined);
    if (!isObject(value)) return value;
    const members = Object.entries(value).filter(([key]) => !isSecretText(key));
    return Object.fromEntries(members.map(([key, member]) => [key, scrubbed(member, key)]));
  }

  return {
    isSecretName,
    /**
     * Returns what may be stored of a text, which is nothing if it may hold a secret. JSON only loses those members.
     * @param {string} text
     * @param {string} name The name of its field.
     */
    storable(text, name = "") {
      const value = tryParse(text);
      if (text.length > MAX_TEXT_LENGTH || !(isObject(value) || Array.isArray(value))) {
        return text && !isSecretText(text, name) ? text : undefined;
      }
      const kept = scrubbed(value, name);
      return isSame(kept, value) ? text : format(kept);
    },
  };
}

/**
 * Collects the names of the properties that a schema marks as passwords or files, at any depth.
 * @param {unknown} part
 * @param {Schema} root
 * @param {Set<string>} names
 */
function declaredNames(part, root, names = new Set()) {
  if (isObject(part) && isObject(part.properties)) {
    for (const [name, schema] of Object.entries(part.properties)) if (isMarked(schema, root, 3)) names.add(name);
  }
  if (isObject(part) || Array.isArray(part)) for (const inner of Object.values(part)) declaredNames(inner, root, names);
  return names;
}

/**
 * @param {unknown} schema
 * @param {Schema} root
 * @param {number} depth How many lists and maps to look into, since one may hold itself.
 * @returns {boolean}
 */
function isMarked(schema, root, depth) {
  if (!isObject(schema) || depth < 0) return false;
  return alternatives(schema, root).some((form) => {
    const isOwn = isFile(form) || form.writeOnly || form.contentEncoding || ["password", "byte", "binary"].includes(form.format);
    return isOwn || [form.items, form.additionalProperties].some((inner) => isMarked(inner, root, depth - 1));
  });
}
