// Checks in Chromium that the console keeps a user's work, and shows what became of each call.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { callAndReceive, choose, finish, given, idle, page, press, received, setType, shot, shows, test, valueOf } from "./console_support.mjs";

const stored = () => page.evaluate(() => JSON.stringify({ ...localStorage, ...sessionStorage }) + location.hash);
const isInView = (selector) =>
  page.$eval(selector, (node) => {
    const { left, top } = node.getBoundingClientRect();
    return node.contains(document.elementFromPoint(left + 8, top + 8));
  });
const folder = mkdtempSync(join(tmpdir(), "console-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

/** Starts a console for a document that no other console has, so that its usual port is free. */
async function startConsole() {
  const document = join(folder, "restarted.json");
  const paths = { "/notes": { get: { operationId: "findNotes", parameters: [{ name: "q", in: "query" }] } } };
  writeFileSync(document, JSON.stringify({ openapi: "3.1.0", info: { title: folder, version: "1" }, paths }));
  const child = spawn(given.binary, ["console", document, "--base-url", given.api]);
  process.on("exit", () => child.kill());
  const [line] = await once(child.stdout, "data");
  return { address: String(line).trim().split(" ").pop(), stop: () => child.kill() && once(child, "exit") };
}

await test("the address names the tool and the search, and drafts survive", given.forms, "addNote", async () => {
  await page.fill("[name=text]", "two\nlines");
  await page.fill("[name=count]", "1,0");
  await setType("either", "null");
  await page.fill("#search", "notes");
  await choose("findNotes");
  await page.check("#as-json");
  await page.fill("#json", '{"q": ');
  assert.equal(new URL(page.url()).hash, "#tool=findNotes&q=notes");

  await page.reload();
  await shows("#name", "findNotes");
  assert.deepEqual([await page.inputValue("#search"), await page.inputValue("#json")], ["notes", '{"q": ']);
  await page.goBack();
  await shows("#name", "addNote");
  assert.deepEqual(await Promise.all(["text", "count", "either"].map(valueOf)), ["two\nlines", "1,0", "null"]);
  await press("Clear");
  assert.equal(await valueOf("text"), "");
  assert.doesNotMatch(await stored(), /addNote.*lines/);
  await page.goBack();
  await shows("#welcome", "Choose one");
});

await test("a draft holds no secret and no file, which last until a reload", given.forms, "addAccount", async () => {
  const typed = { login: "ann", apiKey: "hunter2", answer: "hunter3", about: "use ghp_hunter4" };
  for (const [name, text] of Object.entries(typed)) await page.fill(`[name=${name}]`, text);
  await page.setInputFiles("[name=portrait]", { name: "hunter5.txt", mimeType: "text/plain", buffer: Buffer.from("hunter6") });
  await choose("addNote");
  await choose("addAccount");
  assert.equal((await callAndReceive())[0].match(/hunter\d/g).length, 5);
  assert.match(await stored(), /ann/);
  assert.doesNotMatch(await stored(), /hunter|base64/);

  await page.check("#as-json");
  assert.match(await stored(), /ann/);
  assert.doesNotMatch(await stored(), /hunter|base64/);
  for (const json of ['{"body": {"portrait": {"text": "hunter7"}}}', '{"body": {"answer": "hunter8', '{"_headers": {"X": "hunter9"}}']) {
    await page.fill("#json", json);
    assert.doesNotMatch(await stored(), /hunter/);
  }
});

await test("prose is kept in a draft, and the page says when something is not", given.forms, "addNote", async () => {
  await page.fill("[name=text]", "Basic information about sk-learn");
  await page.reload();
  await shows("#saved", "Draft saved");
  assert.equal(await valueOf("text"), "Basic information about sk-learn");
  await page.fill("[name=text]", "Basic YW5uOmFubg");
  await shows("#saved", "omits possible secrets");
  assert.doesNotMatch(await stored(), /YW5u/);
  await page.fill("[name=text]", "sk-ant-api03-Ab3dEf");
  assert.doesNotMatch(await stored(), /Ab3d/);
});

await test("a write is still a repeat after previews and with another _pick", given.forms, "addNote", async () => {
  await page.fill("[name=text]", "once");
  await page.check("#as-json");
  const sent = JSON.parse(await page.inputValue("#json"));
  assert.equal((await callAndReceive()).length, 1);
  await page.evaluate(() => Array.from({ length: 101 }, () => document.getElementById("preview").click()));
  await idle();
  await shows("#history li", "addNote");
  await page.fill("#json", JSON.stringify({ ...sent, _pick: ["text"] }));
  await page.click("#send");
  await shows("dialog", "the same request again");
  await page.keyboard.press("Escape");
  assert.deepEqual(await received(), []);
});

const first = await startConsole();
await test("a tab from before a restart says why it cannot call, and reconnects", first.address, "findNotes", async () => {
  await page.setViewportSize({ width: 420, height: 380 });
  await page.fill("[name=q]", "kept");
  await first.stop();
  await page.click("#send");
  await shows("#reconnect", "does not answer");
  await shows("#outcome", "Nothing was sent");
  assert.deepEqual([await isInView("#reconnect"), await isInView("#state")], [true, true]);
  await page.setViewportSize({ width: 1360, height: 760 });

  const second = await startConsole();
  await page.click("#send");
  await shows("#outcome", "has restarted");
  await shot("restarted");
  await page.reload();
  await shows("#reconnect", "a new one each time it starts");
  await page.fill("#new-address", "https://elsewhere.invalid/?token=0");
  await press("Reconnect");
  await page.fill("#new-address", `The console is at ${second.address}`);
  await press("Reconnect");
  await shows("#name", "findNotes");
  await page.click("#send");
  await shows("#request", "/notes?q=kept");
  await idle();
  await second.stop();
});

await test("a slow write's failure is shown, and other calls go on meanwhile", given.forms, "addNote", async () => {
  await page.fill("[name=text]", "slow");
  await page.click("#send");
  await fetch(`${given.api}/until/held`);
  await choose("findNotes");
  await page.click("#send");
  await shows("#state", "Done");
  await shot("running");
  await fetch(`${given.api}/release`);
  await shows("#notice", /addNote.*Failed · 500/);
  await shows("#history li", /addNote.*Failed · 500/);
  await shows("#request", "GET ");
  await shot("notice");
  await press("Show");
  await shows("#name", "addNote");
  await shows("#result", "out of ink");
});

await test("cancelling hangs up on the API, and says that a write may have run", given.forms, "addNote", async () => {
  await page.fill("[name=text]", "slow");
  await page.click("#send");
  await fetch(`${given.api}/until/held`);
  await press("Cancel call");
  await shows("#outcome", /Outcome unknown.*Cancelled. It may have reached the API/s);
  assert.equal((await fetch(`${given.api}/until/hung-up`)).status, 200);
});

await test("an upload keeps its type, and its bytes are never shown", given.own, "putPhoto", async () => {
  const photo = join(folder, "photo.jpg");
  writeFileSync(photo, Buffer.alloc(3 << 20, 0xff));
  await page.fill("[name=id]", "7");
  await page.setInputFiles("[name=body]", photo);
  await page.click("#send");
  await shows("#result", `{"type": "image/jpeg", "bytes": ${3 << 20}}`);
  await shows("#request", `[${3 << 20} bytes of binary data]`);
  await shot("upload");
  await page.check("#as-json");
  assert.ok((await page.inputValue("#json")).length < 200 && (await page.content()).length < 50_000);
  await page.uncheck("#as-json");
  await page.getByLabel("Media type of body").fill("");
  await press("Show the request");
  await shows("#request", /content-type: image\/png[^]*3145728 bytes/);

  rmSync(photo);
  await page.click("#send");
  await shows("#outcome", /photo.jpg cannot be read.*Nothing was sent/);
  const film = join(folder, "film.mp4");
  writeFileSync(film, "");
  truncateSync(film, 30 << 20);
  await page.setInputFiles("[name=body]", film);
  await page.click("#send");
  await shows("#outcome", "up to 24 MiB of files in a call, and film.mp4 would be 30 MiB");
});

await test("Call stays where it is when a described field loses the focus", given.forms, "addOrder", async () => {
  await page.fill("[name=remark]", "a");
  const before = await page.locator("#send").boundingBox();
  await page.mouse.click(before.x + 5, before.y + before.height - 3, { delay: 50 });
  assert.deepEqual(await received(), ['{"remark":"a"}']);
  assert.deepEqual(await page.locator("#send").boundingBox(), before);
  await press("More");
  await shows("#fields", "the neighbours");
});

await test("lists, unions and null have a form", given.forms, "addOrder", async () => {
  for (const tag of ["new", "dropped", "a, [b"]) {
    await press("Add to tags");
    await page.keyboard.insertText(tag);
  }
  await page.getByLabel("Remove from tags").nth(1).click();
  await press("Add to lines");
  await page.fill("[name=count]", "2");
  await press("transfer");
  await page.fill("[name=iban]", "DE00");
  await setType("due", "null");
  await shot("lists");
  const body = '{"tags":["new","a, [b"],"lines":[{"count":2}],"payment":{"by":"transfer","iban":"DE00"},"due":null}';
  await page.reload();
  await shows("#name", "addOrder");
  assert.deepEqual(await callAndReceive(), [body]);

  await page.check("#as-json");
  await page.fill("#json", '{"body": {"payment": {"by": "cash"}, "tags": [], "lines": [{"count": 1, "sku": "x"}]}}');
  await page.uncheck("#as-json");
  assert.deepEqual(await Promise.all(["by", "sku"].map(valueOf)), ["cash", "x"]);
  assert.deepEqual(await callAndReceive(), ['{"tags":[],"lines":[{"sku":"x","count":1}],"payment":{"by":"cash"}}']);

  await setType("payment", "transfer");
  assert.equal(await valueOf("by"), "transfer");
  await setType("tags", "JSON");
  await page.fill("[name=tags]", '["a",]');
  assert.deepEqual(await callAndReceive(), []);
  await shows("#problem", "tags is not valid JSON");
  assert.equal(await page.getAttribute(":focus", "name"), "tags");
});

await test("plain words find what is left out, and how to turn it on", given.reads, "listPets", async () => {
  await shows("#cost", /^A client gets 4 tools, about \d{3} tokens$/);
  await page.fill("#search", "create a pet");
  await shows("#list li:first-child", /addPet.*Start with --allow write/);
  await page.click("#list li:first-child button");
  await shows("#left-out-reason", "needs allow = write");
  await shot("left-out");
  await page.fill("#search", "show the people");
  await shows("#list li:first-child", /listStaff.*exclude/);
  await page.selectOption("#risk", "left-out");
  await page.fill("#search", "remove a pet");
  await shows("#list li:first-child", /deletePet.*--allow destructive/);
});

await test("a click on a field of the reply adds it to _pick", given.own, "addPet", async () => {
  // The document does not describe this reply, so its outline is made from a result.
  await page.fill("[name=name]", "Rex");
  await callAndReceive();
  await shows(".pick", "name");

  await choose("listPets");
  await page.selectOption("[name=kind]", "dog");
  await press("Fields of keeper");
  for (const path of ["id", "name", "keeper.name", "id"]) await page.click(`.pick[value="${path}"]`);
  assert.deepEqual(await page.$$eval(".pick[aria-pressed=true]", (picks) => picks.map(({ value }) => value)), ["name", "keeper.name"]);
  await page.click("#send");
  await shows("#result", '[{"name":"Rex","keeper":{"name":"Ann"}}]');
  await shot("light");
  await page.emulateMedia({ colorScheme: "dark" });
  await shot("dark");
  await page.emulateMedia({ colorScheme: "light" });
  await page.setViewportSize({ width: 390, height: 800 });
  await shot("narrow");
  await page.click("#send");
  await idle();
  assert.equal(await isInView("#state"), true);
  await shot("narrow-result");
  assert.equal(await page.$eval("main", (main) => main.scrollWidth), 390);
  await press("← Tools and history");
  await shows("#history li", "listPets");
  await shot("narrow-list");
});

await finish();
