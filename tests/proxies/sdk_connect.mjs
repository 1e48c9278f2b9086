// Connects one of the official TypeScript clients: 2.x as `modern` or `legacy`, or `v1`.

const info = { name: "test", version: "1" };

async function version2(url, flavour, options) {
  const { Client, StreamableHTTPClientTransport } = await import("@modelcontextprotocol/client");
  const client = new Client(
    info,
    flavour === "modern" ? { versionNegotiation: { mode: "auto" } } : {},
  );
  return {
    client,
    transport: new StreamableHTTPClientTransport(url, options),
    callTool: (params, options) => client.callTool(params, options),
  };
}

async function version1(url, _flavour, options) {
  const { Client } = await import("@modelcontextprotocol/sdk/client/index.js");
  const http = await import("@modelcontextprotocol/sdk/client/streamableHttp.js");
  const client = new Client(info);
  return {
    client,
    transport: new http.StreamableHTTPClientTransport(url, options),
    callTool: (params, options) => client.callTool(params, undefined, options),
  };
}

export async function connect(url, flavour, headers = {}) {
  const make = flavour === "v1" ? version1 : version2;
  const made = await make(new URL(url), flavour, { requestInit: { headers } });
  await made.client.connect(made.transport);
  await made.client.listTools();
  return made;
}
