import { imageType, MAX_IMAGE_BYTES } from "../../base/images.ts";
import {
  canonicalJson,
  isObject,
  type Json,
  type JsonObject,
  nestsTooDeep,
} from "../../base/json.ts";
import { oneLine } from "../../base/text.ts";
import type { Part } from "../backend.ts";

type Image = Exclude<Part, string>;

const DATA_URL = /^data:[^,]*;base64,/;
/** Shorter base64 costs little, and could be an ordinary word. */
const MIN_BINARY_LENGTH = 64;

function note(kind: Json | undefined, ...details: (Json | undefined)[]): string {
  const known = details.filter((detail) => typeof detail === "string" && detail);
  return `[${oneLine(`${kind}: ${known.join(", ")}`, 2000)}]`;
}

function decodedSize(base64: Json | undefined): string | undefined {
  if (typeof base64 !== "string") return;
  return `${Math.floor(base64.length * 3 / 4) - base64.slice(-2).split("=").length + 1} bytes`;
}

/** The base64 of a block that holds a picture, a sound or a file. */
function binaryOf({ type, data, resource }: JsonObject): string | undefined {
  const held = isObject(resource) ? resource.blob : (type === "image" || type === "audio") && data;
  return typeof held === "string" && held ? held : undefined;
}

/** A block's picture, if it has one that a model can be given. */
function imageOf(block: JsonObject): Image | undefined {
  try {
    const bytes = Uint8Array.fromBase64(binaryOf(block)?.replace(DATA_URL, "") ?? "");
    const mediaType = bytes.length <= MAX_IMAGE_BYTES && imageType(bytes);
    return mediaType ? { mediaType, bytes } : undefined;
  } catch {
    return undefined;
  }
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

/** A block, with its picture after a line that marks the place. */
function blockParts(block: JsonObject): Part[] {
  const image = imageOf(block);
  if (!image) return [blockText(block)];
  const uri = isObject(block.resource) ? block.resource.uri : undefined;
  return [note("image", uri, image.mediaType, `${image.bytes.length} bytes`), image];
}

/** Every table in a value, at any depth. */
function tablesIn(value: Json): JsonObject[] {
  if (Array.isArray(value)) return value.flatMap(tablesIn);
  return isObject(value) ? [value, ...Object.values(value).flatMap(tablesIn)] : [];
}

/** A tool's result as a model gets it. No base64 is given as text, since it tells a model nothing. */
export function resultParts({ content, structuredContent }: JsonObject): Part[] {
  const blocks = Array.isArray(content) ? content.filter(isObject) : [];
  const structured = nestsTooDeep([structuredContent ?? null, blocks])
    ? null
    : structuredContent ?? null;
  const parts = blocks.flatMap(blockParts);
  // A server is meant to repeat its structured result as text, but many send a summary.
  if (structured !== null && !isRepeated(structured, blocks)) {
    parts.push(JSON.stringify(structured));
  }

  const binary = new Set(blocks.flatMap((block) => binaryOf(block) ?? []));
  for (const table of tablesIn(structured)) {
    const held = binaryOf(table);
    if (!held || binary.has(held)) continue;
    binary.add(held);
    const image = imageOf(table);
    if (image) parts.push(image);
  }
  const long = [...binary].filter((held) => held.length >= MIN_BINARY_LENGTH);
  const withoutBinary = (text: string) =>
    long.reduce((rest, held) => rest.replaceAll(held, note("binary", decodedSize(held))), text);
  if (!parts.some(Boolean)) return ["[no content]"];
  return parts.map((part) => typeof part === "string" ? withoutBinary(part) : part);
}
