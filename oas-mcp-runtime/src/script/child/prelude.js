// Gives a script `api`, `console` and `base64`. The script can change all of this, so nothing here is a guard.
(function (host, builtins, awaiting, makeLists) {
  "use strict";
  const { stringify } = JSON;
  const { NotAwaited, refuseSpread } = awaiting;
  const waiting = new Map();
  const lists = makeLists(host, ({ tool, json, stack, number }) => request(tool, json, stack, false, number));

  class ApiError extends Error {
    name = "ApiError";
  }

  // JSON would write each of these as `{}`.
  function plain(value) {
    if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
    if (value instanceof Error) return { ...value, message: value.message };
    if (value instanceof Map) return Object.fromEntries(value);
    return value[Symbol.iterator] ? [...value] : value;
  }

  function forResult(_, value) {
    return typeof value === "number" && !Number.isFinite(value) ? String(value) : plain(value);
  }

  function wellFormed(text, name) {
    if (text.isWellFormed()) return text;
    throw new TypeError(`${name} holds half of a character, as when \`slice\` cuts an emoji; cut \`[...text]\`, or use \`toWellFormed()\``);
  }

  function forArguments(key, value) {
    wellFormed(key, "a member's name");
    if (typeof value === "string") return wellFormed(value, `\`${key}\``);
    if (typeof value !== "number") return plain(value);
    if (!Number.isFinite(value)) throw new TypeError(`\`${key}\` is ${value}, which JSON cannot hold`);
    const size = Math.abs(value);
    if (size >= 2 ** 53 && size <= 2 ** 64) throw new TypeError(`\`${key}\` may have lost digits; write it as a BigInt, as in 123n`);
    return value;
  }

  // JSON would lose a filter of these types, and the call would change every record.
  function forBulkWrite(key, value) {
    if (value === undefined) throw lostFilter(`\`${key}\` is undefined`);
    if (["function", "symbol"].includes(typeof value)) throw lostFilter(`\`${key}\` is a ${typeof value}`);
    const written = forArguments(key, value);
    if (!isPlainData(written)) throw lostFilter(`${key ? `\`${key}\`` : "the object of arguments"} is not a plain object, so JSON may lose its fields`);
    return written;
  }

  // JSON writes neither inherited fields, such as a class's getters, nor those that are not enumerable.
  function isPlainData(value) {
    if (typeof value !== "object" || value === null || Array.isArray(value)) return true;
    const inheritsNothing = [Object.prototype, null].includes(Object.getPrototypeOf(value));
    return inheritsNothing && Object.keys(value).length === Object.getOwnPropertyNames(value).length;
  }

  function lostFilter(problem) {
    return new TypeError(`${problem}, and this tool may change many records; give it a value, and leave it out only if you mean the call without it`);
  }

  function show(value) {
    if (typeof value !== "object" || value instanceof Error) return String(value);
    try {
      return stringify(value, forResult);
    } catch (error) {
      return error instanceof NotAwaited ? `[${error.message}]` : String(value);
    }
  }

  // An error is thrown long after its call was made, so it gets the stack from then.
  function request(tool, json, stack, wantsResponse, list) {
    return new Promise((resolve, reject) => {
      waiting.set(host.call(tool, json, stack, wantsResponse, list), { resolve, reject, tool, stack });
    });
  }

  function toJson(tool, ...all) {
    const [given = {}] = all;
    if (typeof given !== "object" || all.length > 1) throw new TypeError("a tool takes one object of arguments");
    if (!host.isBulkWrite(tool)) return stringify(given ?? {}, forArguments);
    if (all.length > 0 && (all[0] ?? null) === null) throw lostFilter(`the object of arguments is ${all[0]}`);
    return stringify(given, forBulkWrite);
  }

  async function send(tool, given, wantsResponse) {
    const json = toJson(tool, ...given);
    const { stack } = new Error();
    const readingAhead = host.isWrite(tool) && lists.beforeWrite();
    if (readingAhead) await readingAhead;
    return request(tool, json, stack, wantsResponse, null);
  }

  function functionFor(tool) {
    const call = (...given) => refuseSpread(send(tool, given, false));
    call.response = (...given) => refuseSpread(send(tool, given, true));
    call.items = (...given) => refuseSpread(lists.items(tool, toJson(tool, ...given), new Error().stack));
    return call;
  }

  // Any name is a function, because the server has the best answer to a wrong one.
  const functions = new Map();
  const names = () => host.tools().split(" ").filter(Boolean);
  globalThis.api = new Proxy({}, {
    get(_, name) {
      if (typeof name !== "string" || name === "then" || name === "toJSON") return undefined;
      if (!functions.has(name)) functions.set(name, functionFor(name));
      return functions.get(name);
    },
    has: (_, name) => names().includes(name),
    ownKeys: names,
    getOwnPropertyDescriptor: () => ({ enumerable: true, configurable: true }),
  });

  const log = (...values) => host.log(values.map(show).join(" ").toWellFormed());
  globalThis.console = { log, info: log, warn: log, error: log, debug: log };

  function text(value) {
    // A promise or an iterator has a better complaint of its own, which any use of it throws.
    if (typeof value?.valueOf() !== "string") throw new TypeError(`base64 takes a string, not ${value === null ? null : typeof value}`);
    return wellFormed(value, "the string");
  }
  globalThis.base64 = { encode: (value) => host.encode(text(value)), decode: (value) => host.decode(text(value)) };

  return {
    show,
    result: (value) => stringify(value, forResult),
    settle(id, isError, json, mayHoldBigInts) {
      const { resolve, reject, tool, stack } = waiting.get(id);
      waiting.delete(id);
      const value = builtins.parseReply(json, mayHoldBigInts);
      if (isError) reject(Object.defineProperty(Object.assign(new ApiError(), value, { tool }), "stack", { value: stack }));
      else resolve(value);
    },
  };
});
