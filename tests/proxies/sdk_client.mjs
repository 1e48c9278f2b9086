// Uses sdk_server.py through an official TypeScript client, and prints what came back as JSON.
// Usage: node sdk_client.mjs URL modern|legacy|v1

import { connect } from "./sdk_connect.mjs";

const [url, flavour] = process.argv.slice(2);
const { client, transport, callTool } = await connect(url, flavour);
const announcement = Promise.withResolvers();
client.fallbackNotificationHandler = async ({ method }) => announcement.resolve(method);

async function call(name, args = {}, options = {}) {
  const result = await callTool({ name, arguments: args }, options);
  return result.content[0].text;
}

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
