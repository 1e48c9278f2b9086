// Usage: node client.mjs default|modern|v1 URL CALLS
// Makes the calls, a JSON array, with an official TypeScript client.

import * as v2 from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [kind, url, calls] = process.argv.slice(2);
const sdk = kind === "v1" ? { Client, StreamableHTTPClientTransport } : v2;
const options = kind === "modern" ? { versionNegotiation: { mode: "auto" } } : undefined;

const client = new sdk.Client({ name: "example", version: "1.0.0" }, options);
const transport = new sdk.StreamableHTTPClientTransport(new URL(url));
await client.connect(transport);
await client.listTools();
for (const call of JSON.parse(calls)) {
  await client.callTool({ name: "run_query", arguments: call });
}
await client.getPrompt({ name: "review" });
await client.readResource({ uri: "file:///notes/a%20b" });
await transport.terminateSession();
await client.close();
