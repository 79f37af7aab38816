// Makes calls with the official TypeScript client, and prints the number of tools: call_pets.mjs CALLS COMMAND...
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [calls, command, ...args] = process.argv.slice(2);
const client = new Client({ name: "check", version: "1" });
await client.connect(new StdioClientTransport({ command, args, stderr: "ignore" }));
const { tools } = await client.listTools();
for (const [name, values] of Object.entries(JSON.parse(calls))) {
  const result = await client.callTool({ name, arguments: values });
  assert.equal(result.isError, false, JSON.stringify(result));
}
console.log(String(tools.length));
await client.close();
