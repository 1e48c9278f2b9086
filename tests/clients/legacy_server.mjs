// A server on the TypeScript SDK 1.x, which knows no modern version. It prints its port.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";

const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: randomUUID });
await new McpServer({ name: "legacy", version: "1" }).connect(transport);
const server = createServer((request, response) => transport.handleRequest(request, response));
server.listen(0, "127.0.0.1", () => console.log(`${server.address().port}`));
