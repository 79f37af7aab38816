// The official TypeScript client, told only our URL, signs in and calls: sign_in.mjs URL
import { Client, ClientCredentialsProvider, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

const authProvider = new ClientCredentialsProvider({ clientId: "user0", clientSecret: "secret-of-user0" });
const client = new Client({ name: "check", version: "1" });
await client.connect(new StreamableHTTPClientTransport(new URL(process.argv[2]), { authProvider }));
const { tools } = await client.listTools();
const results = [];
// The second needs a scope that the first token lacks.
for (const name of ["read", "write"]) {
  const result = await client.callTool({ name, arguments: { user: "user0", n: 0 } });
  results.push(result.content[0].text);
}
console.log(JSON.stringify([tools.map((tool) => tool.name), ...results]));
await client.close();
