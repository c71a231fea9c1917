import {
  canonicalJson,
  isObject,
  type Json,
  type JsonObject,
  nestsTooDeep,
} from "../../base/json.ts";
import { oneLine } from "../../base/text.ts";

function note(kind: Json | undefined, ...details: (Json | undefined)[]): string {
  const known = details.filter((detail) => typeof detail === "string" && detail);
  return `[${oneLine(`${kind}: ${known.join(", ")}`, 2000)}]`;
}

function decodedSize(base64: Json | undefined): string | undefined {
  if (typeof base64 !== "string") return;
  return `${Math.floor(base64.length * 3 / 4) - base64.slice(-2).split("=").length + 1} bytes`;
}

function blockText(block: JsonObject): string {
  const { type, text, resource } = block;
  if (type === "text" && typeof text === "string") return text;
  if (type === "resource_link") {
    return note("link", block.uri, block.name, block.mimeType, block.description);
  }
  if (type !== "resource" || !isObject(resource)) {
    return note(type, block.mimeType, decodedSize(block.data), "not shown");
  }
  const { uri, mimeType } = resource;
  return typeof resource.text === "string"
    ? `${note(type, uri, mimeType)}\n${resource.text}`
    : note(type, uri, mimeType, decodedSize(resource.blob), "not shown");
}

/** Each text block as it is and, where it holds JSON, in one spelling of that. */
function spellings(blocks: JsonObject[]): Set<string> {
  return new Set(blocks.flatMap(({ text }) => {
    if (typeof text !== "string") return [];
    try {
      return [canonicalJson(text), canonicalJson(JSON.parse(text))];
    } catch {
      return [canonicalJson(text)];
    }
  }));
}

/** Whether the blocks already say all of `value`, which SDKs wrap as `{result: …}` or the like. */
function isRepeated(value: Json, blocks: JsonObject[]): boolean {
  const said = spellings(blocks).union(new Set(blocks.map((block) => canonicalJson(block))));
  const isSaid = (part: Json) => said.has(canonicalJson(part));
  if (isSaid(value)) return true;
  const [inner, ...others] = isObject(value) ? Object.values(value) : [value];
  if (inner === undefined) return blocks.length > 0;
  if (others.length) return false;
  return isSaid(inner) || (Array.isArray(inner) && inner.length > 0 && inner.every(isSaid));
}

/** Structured content as JSON, with a note in place of each picture, sound or file in it. */
function structuredText(value: Json, blocks: JsonObject[]): string {
  const binary = new Set(
    blocks.map(({ data, resource }) => isObject(resource) ? resource.blob : data),
  );
  return JSON.stringify(value, function (this: JsonObject, key, item: Json) {
    const isBinary = typeof item === "string" && item &&
      (binary.has(item) || (key === "data" && (this.type === "image" || this.type === "audio")));
    return isBinary ? note("binary", decodedSize(item)) : item;
  });
}

/** A tool's result as a model reads it. Binary content is described, since base64 tells it nothing. */
export function resultText({ content, structuredContent: structured = null }: JsonObject): string {
  const blocks = Array.isArray(content) ? content.filter(isObject) : [];
  const parts = blocks.map(blockText);
  // A server is meant to repeat its structured result as text, but many send a summary.
  if (
    structured !== null && !nestsTooDeep([structured, blocks]) && !isRepeated(structured, blocks)
  ) {
    parts.push(structuredText(structured, blocks));
  }
  return parts.join("\n") || "[no content]";
}
