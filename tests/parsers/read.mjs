// Reads bodies with JSON.parse. readers.rs describes the lines.

import { readFileSync } from "node:fs";

function project(value, shape) {
  if (shape === true || typeof value !== "object" || value === null) return value;
  const wanted = Object.entries(shape).filter(([, inner]) => inner);
  return Object.fromEntries(wanted.map(([key, inner]) => [key, project(value[key], inner)]));
}

// Node.js 24.16 takes an escaped key for one that it has seen in the same place, if that is the
// start of the key as written. An attacker sends such keys in an earlier request, and so do we.
function setTraps(body) {
  const misread = (token, raw, colon) =>
    colon ? JSON.stringify(raw.slice(0, JSON.parse(`"${raw}"`).length)) + colon : token;
  JSON.parse(body.replace(/"((?:[^"\\]|\\.)*)"(\s*:)?/g, misread));
}

// As in fetch, the decoder drops a byte order mark.
const decoder = new TextDecoder();

function read(line) {
  const [shape, body] = line.split("\t");
  try {
    const text = decoder.decode(Buffer.from(body, "base64"));
    setTraps(text);
    return JSON.stringify(project(JSON.parse(text), JSON.parse(shape)));
  } catch (error) {
    if (error instanceof SyntaxError) return "";
    throw error;
  }
}

console.log(readFileSync(0, "utf8").trimEnd().split("\n").map(read).join("\n"));
