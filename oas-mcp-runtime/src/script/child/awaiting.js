// Makes a forgotten `await` an error. Left alone, a promise reads as `undefined`, `{}` or "[object Promise]", and a
// script would write that to the API.
(function () {
  "use strict";

  class NotAwaited extends TypeError {}

  const PROMISE = "a promise was not awaited; write `await api.NAME(args)`, `(await …).field` or `await Promise.all(…)`";
  const PROMISE_AS_LIST = `${PROMISE}. To loop over all pages, write \`for await (const item of api.NAME.items(args))\``;
  const ITERATOR = "items were not read; use `for await (const item of …)`, or `await Array.fromAsync(…)` for an array";

  // Whatever the prototype does not have itself is looked up in a proxy behind it, which throws. The language asks
  // any value for `then` and for several symbols, so those are only absent.
  function refuseUse(prototype, message, messageForLoop) {
    const get = (_, key) => {
      if (key === Symbol.iterator || key === Symbol.asyncIterator) throw new NotAwaited(messageForLoop);
      if (key === Symbol.toPrimitive || (typeof key === "string" && key !== "then")) throw new NotAwaited(message);
    };
    Object.setPrototypeOf(prototype, new Proxy({}, { get, has: (target, key) => Boolean(get(target, key)) }));
  }
  refuseUse(Promise.prototype, PROMISE, PROMISE_AS_LIST);
  const asyncGenerator = Object.getPrototypeOf(async function* () {}).prototype;
  refuseUse(Object.getPrototypeOf(asyncGenerator), ITERATOR, ITERATOR);

  // A spread reads only an object's own members, so each promise or iterator needs one that throws.
  function refuseSpread(value) {
    const get = value instanceof Promise ? failForPromise : failForIterator;
    return Object.defineProperty(value, "(not awaited)", { get, enumerable: true, configurable: true });
  }
  function failForPromise() {
    throw new NotAwaited(PROMISE);
  }
  function failForIterator() {
    throw new NotAwaited(ITERATOR);
  }
  for (const [owner, ...names] of [[Promise.prototype, "then"], [Promise, "all", "allSettled", "any", "race"], [Array, "fromAsync"]]) {
    for (const name of names) {
      const original = owner[name];
      owner[name] = function (...given) {
        return refuseSpread(original.apply(this, given));
      };
    }
  }

  // Every promise is truthy, so an async test would pass every item.
  const withTest = ["filter", "find", "findIndex", "findLast", "findLastIndex", "some", "every"];
  for (const owner of [Array.prototype, Iterator.prototype]) {
    for (const name of withTest.filter((each) => each in owner)) {
      const original = owner[name];
      owner[name] = function (test, self) {
        if (typeof test !== "function") return original.call(this, test);
        return original.call(this, (item, index, all) => {
          const verdict = test.call(self, item, index, all);
          if (verdict instanceof Promise) throw new NotAwaited(`\`${name}\` cannot await its test; use a \`for\` loop with \`await\``);
          return verdict;
        });
      };
    }
  }

  return { NotAwaited, refuseSpread };
});
