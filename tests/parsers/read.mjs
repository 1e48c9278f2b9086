// Reads bodies with JSON.parse. readers.rs describes the lines.

import { readFileSync } from "node:fs";

function project(value, shape) {
  if (shape === true || typeof value !== "object" || value === null) return value;
  const wanted = Object.entries(shape).filter(([, inner]) => inner);
  return Object.fromEntries(wanted.map(([key, inner]) => [key, project(value[key], inner)]));
}

// As in fetch, the decoder drops a byte order mark.
const decoder = new TextDecoder();

function read(line) {
  const [shape, body] = line.split("\t");
  try {
    const message = JSON.parse(decoder.decode(Buffer.from(body, "base64")));
    return JSON.stringify(project(message, JSON.parse(shape)));
  } catch (error) {
    if (error instanceof SyntaxError) return "";
    throw error;
  }
}

console.log(readFileSync(0, "utf8").trimEnd().split("\n").map(read).join("\n"));
