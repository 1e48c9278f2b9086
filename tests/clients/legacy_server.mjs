// A server on the TypeScript SDK 1.x, which knows no modern version. It prints its port.
// /mcp has sessions and /stateless has none. Any other path is one of the tests' `commands`.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const sessions = new Map();
let tools, requests, hints;

const tool = (name) => ({ name, inputSchema: { type: "object" } });
const everywhere = (act) => Promise.all([...sessions.values()].map(act));

const commands = {
  async reset() {
    await this["drop-sessions"]();
    [tools, requests, hints] = [[tool("echo")], [], {}];
  },
  state: () => ({ requests, sessions: sessions.size }),
  // With this, only a notification makes a watch look again soon.
  "keep-fresh"() {
    hints = { ttlMs: 3_600_000 };
  },
  async "add-tool"() {
    tools.push(tool("added"));
    await everywhere((server) => server.sendToolListChanged());
  },
  ping: () => everywhere((server) => server.ping()),
  "drop-sessions": () => everywhere((server) => server.close()),
};

async function connect(sessionIdGenerator) {
  const capabilities = { tools: { listChanged: true } };
  const server = new Server({ name: "legacy", version: "1" }, { capabilities });
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools, ...hints }));
  server.setRequestHandler(CallToolRequestSchema, ({ params }) => ({
    content: [],
    structuredContent: params.arguments,
  }));
  const onsessioninitialized = (id) => sessions.set(id, server);
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator, onsessioninitialized });
  transport.onclose = () => sessions.delete(transport.sessionId);
  await server.connect(transport);
  return transport;
}

async function serve(request, response) {
  const message = request.method === "POST" ? await json(request) : undefined;
  const writeHead = response.writeHead.bind(response);
  response.writeHead = (status, ...rest) => {
    requests.push(`${message?.method ?? request.method} ${status}`);
    return writeHead(status, ...rest);
  };
  const id = request.headers["mcp-session-id"];
  const newId = request.url === "/mcp" ? randomUUID : undefined;
  const transport = id ? sessions.get(id)?.transport : await connect(newId);
  if (!transport) return response.writeHead(404).end();
  await transport.handleRequest(request, response, message);
}

const listener = createServer(async (request, response) => {
  const command = request.url.slice(1);
  if (!(command in commands)) return serve(request, response);
  response.end(JSON.stringify((await commands[command]()) ?? null));
});
listener.listen(0, "127.0.0.1", () => console.log(`${listener.address().port}`));
