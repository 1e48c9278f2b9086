// Does what clients.py describes with an official TypeScript client, and prints the outcomes.
// Usage: node client.mjs modern|legacy|v1 VISITS
import { connect } from "../sdk_connect.mjs";

const [flavour, visits] = process.argv.slice(2);

async function take({ client, callTool }, [kind, name, args]) {
  if (kind === "resource") return ["ok", (await client.readResource({ uri: name })).contents[0].text];
  if (kind === "prompt") return ["ok", (await client.getPrompt({ name })).messages[0].content.text];
  const result = await callTool({ name, arguments: args });
  return [result.isError ? "tool error" : "ok", result.content[0].text];
}

const outcomes = [];
for (const { url, headers, steps } of JSON.parse(visits)) {
  const connection = await connect(url, flavour, headers);
  for (const step of steps) {
    outcomes.push(await take(connection, step).catch((error) => ["error", error.message]));
  }
  await connection.transport.terminateSession();
  await connection.client.close();
}
console.log(JSON.stringify(outcomes));
