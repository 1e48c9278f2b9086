// Uses sdk_server.py through an official TypeScript client, and prints what came back as JSON.
// Usage: node sdk_client.mjs URL modern|legacy|v1

const [url, flavour] = process.argv.slice(2);
const info = { name: "test", version: "1" };

async function version2() {
  const { Client, StreamableHTTPClientTransport } = await import("@modelcontextprotocol/client");
  const client = new Client(
    info,
    flavour === "modern" ? { versionNegotiation: { mode: "auto" } } : {},
  );
  return {
    client,
    transport: new StreamableHTTPClientTransport(new URL(url)),
    callTool: (params, options) => client.callTool(params, options),
  };
}

async function version1() {
  const { Client } = await import("@modelcontextprotocol/sdk/client/index.js");
  const http = await import("@modelcontextprotocol/sdk/client/streamableHttp.js");
  const client = new Client(info);
  return {
    client,
    transport: new http.StreamableHTTPClientTransport(new URL(url)),
    callTool: (params, options) => client.callTool(params, undefined, options),
  };
}

const { client, transport, callTool } = await (flavour === "v1" ? version1() : version2());
const announcement = Promise.withResolvers();
client.fallbackNotificationHandler = async ({ method }) => announcement.resolve(method);

async function call(name, args = {}, options = {}) {
  const result = await callTool({ name, arguments: args }, options);
  return result.content[0].text;
}

await client.connect(transport);
await client.listTools();
const seen = { progress: [] };
seen.ping = await call("ping_host");
seen.query = await call("run_query", { region: "süd", shard: 3 });
const confirmations = [];
const onprogress = ({ progress }) => {
  seen.progress.push(progress);
  confirmations.push(call("confirm_progress"));
};
await call("count", {}, { onprogress });
await Promise.all(confirmations);
if (flavour !== "modern") {
  await call("announce");
  seen.announcement = await announcement.promise;
  await transport.terminateSession();
}
await client.close();
console.log(JSON.stringify(seen));
