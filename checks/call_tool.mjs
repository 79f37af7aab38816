// Lists and calls with the official TypeScript client: call_tool.mjs legacy|modern URL_OR_COMMAND...
import { Client, SSEClientTransport, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [era, command, ...args] = process.argv.slice(2);

function transport() {
  if (command.endsWith("/mcp")) return new StreamableHTTPClientTransport(new URL(command));
  if (command.endsWith("/sse")) return new SSEClientTransport(new URL(command));
  return new StdioClientTransport({ command, args });
}

const client = new Client({ name: "check", version: "1" }, era === "modern" ? { versionNegotiation: { mode: "auto" } } : {});
await client.connect(transport());
const { tools } = await client.listTools();
const result = await client.callTool({ name: "echo", arguments: { body: { word: "hello" } } });
console.log(JSON.stringify([client.getNegotiatedProtocolVersion(), tools.length, result.content[0].text]));
await client.close();
