// The site's legacy server, on the TypeScript SDK 1.x, with sessions. It prints its port.
// Usage: node archive.mjs FILE, where it notes each tool that it runs.
import { randomUUID } from "node:crypto";
import { appendFileSync } from "node:fs";
import { createServer } from "node:http";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { z } from "zod";

function ran(...words) {
  const text = ["archive", ...words].join(" ");
  appendFileSync(process.argv[2], `${text}\n`);
  return { content: [{ type: "text", text }] };
}

const sessions = new Map();

async function newSession() {
  const mcp = new McpServer({ name: "archive", version: "1" });
  mcp.registerTool(
    "search",
    { inputSchema: { tenant: z.string().default("acme") }, annotations: { readOnlyHint: true } },
    ({ tenant }) => ran("search", tenant),
  );
  mcp.registerTool("purge", {}, () => ran("purge"));
  const transport = new StreamableHTTPServerTransport({
    sessionIdGenerator: randomUUID,
    onsessioninitialized: (id) => sessions.set(id, transport),
  });
  await mcp.connect(transport);
  return transport;
}

const server = createServer(async (request, response) => {
  const id = request.headers["mcp-session-id"];
  const transport = id ? sessions.get(id) : await newSession();
  if (transport && request.url === "/archive/mcp") await transport.handleRequest(request, response);
  else response.writeHead(404).end();
});
// Outlasts the proxies' idle connections, which could otherwise meet a closing one.
server.keepAliveTimeout = 0;
server.listen(0, "127.0.0.1", () => console.log(`${server.address().port}`));
