// Drives the console's search, forms and calls in Chromium.
import assert from "node:assert/strict";
import { callAndReceive, choose, finish, given, idle, page, received, setType, shot, shows, test, valueOf } from "./console_support.mjs";

/** By keyboard alone, from wherever the focus is. */
async function open(query, name) {
  await page.locator("#name, #search").filter({ visible: true }).last().focus();
  if (await page.locator("#name").isVisible()) await page.keyboard.press("/");
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.type(query);
  await shows("#list li:first-child", name);
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await shows("#name:focus", name);
}

await page.goto(given.own);
await shows("#totals", "7 tools");
await shot("start");

await open("add a pet", "addPet");
await page.fill("[name=name]", "Rex");
await page.selectOption("[name=kind]", "dog");
await page.fill("[name=chip]", "9007199254740993");
await page.click("#send");
await shows("#result", '{"name":"Rex","kind":"dog","chip":9007199254740993}');
assert.match(await page.textContent("#request"), /^POST http:.*\/pets\n[^]*authorization: Bearer REDACTED/);
await page.fill("#search", "");
await shows("#shown", "7 tools");
await page.check("#as-json");
await page.fill("#json", '{"body": {"kind": "dgo"}}');
await page.click("#send");
await shows("#result", 'did you mean "dog"');
await shot("refused");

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
await page.press("#send", "Enter");
await shows("#doomed", "/pets/8");
await shows("#state", /^Not sent yet$/);
await shot("confirm");
await page.keyboard.press("Enter");
await shows("#outcome", "Cancelled. Nothing was sent.");
await shows("#history li", /deletePet.*Not sent/);
await page.fill("[name=id]", "9");
await page.press("#send", "Enter");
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
await shows("#shown", /^1 tool$/);
await page.selectOption("#risk", "left-out");
await shows("li", "Narrow the exclude pattern");

/** Opens the JSON editor, and returns its text. */
async function asJson() {
  await page.check("#as-json");
  await page.locator("#json").waitFor();
  return page.inputValue("#json");
}

async function asForm() {
  await page.uncheck("#as-json");
  await page.locator("#fields").waitFor();
}

await test("a double click sends once, however fast the API is", given.forms, "addNote", async () => {
  await page.fill("[name=text]", "a");
  await page.locator("#send").hover();
  for (const clickCount of [1, 2]) {
    await page.mouse.down({ clickCount });
    await page.mouse.up({ clickCount });
    await shows("#result", '"a"');
    await idle();
  }
  assert.deepEqual(await received(), ['{"text":"a"}']);
  assert.equal(await page.isVisible("#confirm"), false);
});

await test("a held Enter sends once", given.forms, "addNote", async () => {
  await page.fill("[name=text]", "a");
  await page.focus("#send");
  for (let repeat = 0; repeat < 3; repeat++) {
    await page.keyboard.down("Enter");
    await shows("#result", '"a"');
    await idle();
  }
  await page.keyboard.up("Enter");
  assert.deepEqual(await received(), ['{"text":"a"}']);
});

await test("the same write is sent again only when that is confirmed", given.forms, "addNote", async () => {
  await page.fill("[name=text]", "a");
  assert.equal((await callAndReceive()).length, 1);
  for (const [answer, count] of [["Cancel", 0], ["Send", 1]]) {
    await page.click("#send");
    await shows("#question", "again");
    await page.getByRole("button", { name: answer, exact: true }).click();
    await shows("#outcome", count ? "Result" : "Nothing was sent");
    assert.equal((await received()).length, count);
  }
});

await test("text keeps its lines, and Enter sends no write", given.forms, "addNote", async () => {
  await page.focus("[name=text]");
  await page.keyboard.insertText("# Title\n\n- one ");
  await page.keyboard.press("Enter");
  await page.keyboard.type("- two");
  for (const other of ["[name=count]", "[name=size]", "#as-json"]) await page.press(other, "Enter");
  assert.deepEqual(await received(), []);
  assert.deepEqual(await callAndReceive(), [String.raw`{"text":"# Title\n\n- one \n- two"}`]);
});

await test("a field that takes a string sends the typed text", given.forms, "addNote", async () => {
  for (const text of ["404", '"Quoted"', "null", "[1]", " true "]) {
    for (const name of ["title", "either", "anything"]) await page.fill(`[name=${name}]`, text);
    assert.deepEqual(await callAndReceive(), [JSON.stringify({ title: text, either: text, anything: text })]);
  }
});

await test("the schema's other types can be chosen", given.forms, "addNote", async () => {
  await page.fill("[name=title]", "404");
  await setType("title", "integer");
  await setType("text", "empty string");
  await setType("either", "null");
  await page.fill("[name=limit]", "5");
  await page.selectOption("[name=size]", { label: "9007199254740993" });
  await shot("types");
  assert.deepEqual(await callAndReceive(), ['{"title":404,"text":"","either":null,"limit":5,"size":9007199254740993}']);
});

await test("text that is no value of its type is not sent", given.forms, "addNote", async () => {
  await page.fill("[name=count]", "1,000");
  assert.deepEqual(await callAndReceive(), []);
  await shows("#problem", "count is not a JSON integer");
});

await test("an integer that would be rounded is not sent", given.forms, "addNote", async () => {
  await page.fill("[name=anything]", "100000000000000000001");
  await setType("anything", "JSON");
  assert.deepEqual(await callAndReceive(), []);
  await shows("#result", "`body.anything` is too large");
});

await test("what is edited as JSON reaches the form", given.forms, "addNote", async () => {
  await page.fill("[name=text]", "old");
  await page.fill("[name=title]", "dropped");
  await page.fill("[name=name]", "dropped");
  const json = await asJson();
  assert.deepEqual(JSON.parse(json), { body: { title: "dropped", text: "old", author: { name: "dropped" } } });
  await page.fill("#json", '{"body": {"text": "new", "count": 9007199254740993}}');
  await asForm();
  assert.deepEqual(await Promise.all(["text", "title", "count"].map(valueOf)), ["new", "", "9007199254740993"]);
  assert.deepEqual(await callAndReceive(), ['{"text":"new","count":9007199254740993}']);
});

await test("every value survives the way through the form", given.forms, "addNote", async () => {
  const bodies = [
    String.raw`{"title":404,"text":"a\r\nb","either":null,"anything":[9007199254740993,1.50]}`,
    '{"title":"404","text":"","limit":"","size":9007199254740993,"author":{}}',
    '{"count":"many","size":3,"author":{"name":"A","unlisted":1}}',
    '{"unlisted":true,"__proto__":1}',
    "{}",
    "null",
  ];
  await asJson();
  for (const json of [...bodies.map((body) => `{"body":${body}}`), "{}"]) {
    await page.fill("#json", json);
    await asForm();
    assert.equal((await asJson()).replace(/\s/g, ""), json);
  }
});

await test("JSON that the form cannot show stays in its editor", given.forms, "addNote", async () => {
  await asJson();
  for (const [json, problem] of [['{"bdy": {}}', "no field for bdy"], ['{"body": ', "JSON"], ["[]", "a JSON object"]]) {
    await page.fill("#json", json);
    await page.click("#as-json");
    await shows("#problem", problem);
    assert.deepEqual([await page.isChecked("#as-json"), await page.isVisible("#json"), await page.inputValue("#json")], [true, true, json]);
  }
});

await test("an outcome says when it is not of the arguments on show", given.forms, "addNote", async () => {
  await page.fill("[name=text]", "a");
  await callAndReceive();
  assert.equal(await page.isVisible("#stale"), false);
  await page.fill("[name=text]", "b");
  await shows("#stale", "Edited since");
  await choose("addNote");
  assert.equal(await valueOf("text"), "b");
  await page.click("#restore");
  assert.deepEqual([await valueOf("text"), await page.isVisible("#stale")], ["a", false]);
});

await test("a write whose answer is lost may have been sent", given.forms, "addNote", async () => {
  await page.route(/send=/, (route) => route.abort(), { times: 1 });
  await page.click("#send");
  await shows("#outcome", "may have reached the API");
});

await test("Enter calls a read, and Shift+Enter starts a line", given.forms, "findNotes", async () => {
  await page.fill("[name=q]", "a");
  await page.keyboard.press("Shift+Enter");
  await page.keyboard.press("b");
  await page.keyboard.press("Enter");
  await shows("#request", "/notes?q=a%0Ab");
});

const began = Date.now();
await page.goto(given.github);
await shows("#shown", "1,234 tools");
const loaded = Date.now();
await shows("#cost", /^A client gets 5 tools that search and call these, about \d{3} tokens$/);
await open("create an issue", "issues_create");
await page.fill("[name=owner]", "acme");
await page.fill("[name=repo]", "shop");
await page.fill("[name=title]", "404");
assert.deepEqual(await callAndReceive(), ['{"title":"404"}']);
await shot("github");
console.log(`GitHub's tools are shown in ${loaded - began} ms`);
await finish();
