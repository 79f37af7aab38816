// Drives the console in Chromium: console.mjs CHROMIUM OWN_URL GITHUB_URL SCREENSHOT_FOLDER
import assert from "node:assert/strict";
import { chromium } from "playwright-core";

const [executablePath, ownUrl, githubUrl, folder] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath, args: ["--disable-quic"] });
const page = await browser.newPage({ viewport: { width: 1360, height: 760 } });
const complaints = [];
page.on("pageerror", (error) => complaints.push(String(error)));
page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && complaints.push(message.text()));
page.on("request", (request) => /^(http:\/\/127\.0\.0\.1:|data:)/.test(request.url()) || complaints.push(request.url()));
const shows = (selector, text) => page.locator(selector, { hasText: text }).first().waitFor();
const shot = (name) => page.screenshot({ path: `${folder}/${name}.png` });

/** By keyboard alone, from wherever the focus is. */
async function open(query, name) {
  await page.locator("#name, #search").filter({ visible: true }).last().focus();
  if (await page.locator("#name").isVisible()) await page.keyboard.press("/");
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.type(query);
  await shows("li:first-child", name);
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await shows("#name:focus", name);
}

await page.goto(ownUrl);
await shows("#totals", "7 tools");
await shot("start");

await open("add a pet", "addPet");
await page.fill("[name=name]", "Rex");
await page.selectOption("[name=kind]", "dog");
await page.fill("[name=chip]", "9007199254740993");
await page.keyboard.press("Enter");
await shows("#result", '{"name":"Rex","kind":"dog","chip":9007199254740993}');
assert.match(await page.textContent("#request"), /^POST http:.*\/pets\n[^]*authorization: Bearer REDACTED/);
await page.fill("#search", "");
await shows("#shown", "7 tools");
await page.locator("#send").focus();
await shot("light");
await page.emulateMedia({ colorScheme: "dark" });
await page.check("#as-json");
await page.fill("#json", '{"body": {"kind": "dgo"}}');
await page.click("#send");
await shows("#result", 'did you mean "dog"');
await shot("dark");

await open("pet photo", "getPhoto");
await page.fill("[name=id]", "7");
await page.keyboard.press("Enter");
await page.waitForFunction(() => document.querySelector("#result img")?.naturalWidth === 1);

await open("upload a photo", "putPhoto");
await page.fill("[name=id]", "7");
await page.setInputFiles("[name=body]", { name: "a.txt", mimeType: "text/plain", buffer: Buffer.from('"pixels"') });
await page.click("#send");
await shows("#result", "pixels");

await open("delete a pet", "deletePet");
await page.fill("[name=id]", "8");
await page.keyboard.press("Enter");
await shows("#doomed", "/pets/8");
await shot("confirm");
await page.keyboard.press("Enter");
await shows("#request", "/pets/8");
await page.fill("[name=id]", "9");
await page.keyboard.press("Enter");
await page.getByRole("button", { name: "Send" }).click();
await shows("#result", "204");

await open("note", "getNote");
await page.click("#send");
await shows("#result", "<img src=x onerror");
await shows("#description", "<script>");
assert.equal(await page.locator("main img, main script").count(), 0);
assert.doesNotMatch(await page.content(), /console-secret/);

await page.fill("#search", "");
await page.selectOption("#tag", "photos");
await page.selectOption("#risk", "write");
await shows("#shown", /^1 tool,/);
await page.selectOption("#risk", "left-out");
await shows("li", "matches an exclude pattern");

await page.emulateMedia({ colorScheme: "light" });
const began = Date.now();
await page.goto(githubUrl);
await shows("#shown", "1,234 tools");
const loaded = Date.now();
await open("create an issue", "issues_create");
await shot("github");
assert.deepEqual(complaints, []);
console.log(`GitHub's tools are shown in ${loaded - began} ms`);
await browser.close();
