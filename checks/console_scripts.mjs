// Drives the console's script panel in Chromium.
import assert from "node:assert/strict";
import { finish, given, page, received, shot, shows } from "./console_support.mjs";

const calls = () => page.$$eval("#calls tbody tr", (rows) => rows.map((row) => [...row.cells].slice(0, 3).map((cell) => cell.textContent)));

await page.goto(given.own);
await shows("#shown", "tools");
await page.click("#open-script");
await shows("#scripts-off", "--scripts");
await page.locator("li button", { hasText: "getPet" }).click();
await shows("#name", "getPet");

await page.goto(given.scripts);
await shows("#shown", "tools");
await page.click("#open-script");
await page.locator("li button", { hasText: "addPet" }).click();
await shows("#types", 'kind?: "cat" | "dog" | "rabbit"');
await page.fill(
  "#code",
  `const note = await api.getNote();
console.log(note);
const pets = await Promise.all(["Rex", "Tom"].map((name) => api.addPet({ body: { name } })));
return pets.map((pet) => pet.name);`,
);

// The lowest risk is chosen at first, and under it nothing is written.
await page.press("#code", "Control+Enter");
await shows("#script-result", "run_write_script");
assert.deepEqual(await received(), []);

await page.selectOption("#ceiling", "write");
await page.click("#run");
await shows("#script-result", '["Rex","Tom"]');
await shows("#script-result", "<img src=x onerror=alert(1)> Bearer [REDACTED]");
assert.deepEqual(await calls(), [
  ["1", "getNote {}", "HTTP 200 OK"],
  ["3", 'addPet {body.name: "Rex"}', "HTTP 201 Created"],
  ["3", 'addPet {body.name: "Tom"}', "HTTP 201 Created"],
]);
assert.equal((await received()).length, 2);
await shot("script");

await page.press("#run", "Enter");
await shows("#question", "again");
await page.getByRole("button", { name: "Cancel", exact: true }).click();
await page.fill("#code", "await api.deletePet({ id: 10 });\nnull.name;");
await shows("#stale", "Edited since");
assert.deepEqual(await received(), []);

await page.selectOption("#ceiling", "destructive");
const unconfirmed = await fetch(given.scripts.replace("/?", "/scripts/destructive?"), { method: "POST", body: "await api.deletePet({ id: 11 })" });
assert.equal(unconfirmed.status, 409);
await page.click("#run");
await shows("#doomed", "deletePet");
await page.getByRole("button", { name: "Send" }).click();
await shows("#script-result", "At line 2: null.name;");
assert.deepEqual(await calls(), [["1", 'deletePet {id: 10}', "HTTP 204 No Content"]]);

// The script is a draft, unless it may hold a secret.
await page.reload();
await shows("#types", "addPet");
assert.match(await page.inputValue("#code"), /deletePet/);
await page.fill("#code", 'return api.signIn({ password: "hunter2" });');
await shows("#script-unsaved", "may hold a secret");
assert.equal(await page.evaluate(() => localStorage.length), 0);
await page.fill("#code", 'return { riddle: "hunter2" };');
await page.locator("#script-unsaved").waitFor({ state: "hidden" });
// Only the tool's schema says that this field is a password.
await page.fill("#code", 'return api.getNote({ riddle: "hunter2" });');
await shows("#script-unsaved", "may hold a secret");
assert.equal(await page.evaluate(() => localStorage.length), 0);

await page.click("#open-script");
await page.locator("li button", { hasText: "getNote" }).click();
await shows("#name", "getNote");
await finish();
