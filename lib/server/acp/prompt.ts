// An editor's prompt as a run's input and attachments.
import { basename } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { ContentBlock } from "@agentclientprotocol/sdk";
import { InputError } from "../../base/errors.ts";
import { isInside, isSecretName, portablePath, realPathIfVisible } from "../../base/paths.ts";
import { utf8 } from "../../base/text.ts";

type File = { name: string; bytes: Uint8Array };

function refusal(what: string, hint: string): InputError {
  return new InputError("bad_attachment", `cannot attach ${what}`, { hint });
}

/** A file goes by its path in the workspace, or by its last name. A selection keeps its `#L3:9`. */
function nameOf(uri: string, root: string): string {
  const url = URL.parse(uri);
  if (url?.protocol !== "file:" || url.host) return uri;
  const path = realPathIfVisible(fileURLToPath(url));
  return (isInside(root, path) ? portablePath(root, path) || "." : basename(path)) + url.hash;
}

function decoded(name: string, base64: string): File {
  try {
    return { name, bytes: Uint8Array.fromBase64(base64) };
  } catch {
    throw refusal(`${name}: its data is not base64`, "attach it again");
  }
}

/** A link is only named, so that it is the agent's own tools that may or may not read it. */
export function promptOf(blocks: readonly ContentBlock[], root: string) {
  const attach: File[] = [];
  const attached = (file: File) => `@${attach[attach.push(file) - 1]!.name}`;
  const parts = blocks.map((block) => {
    if (block.type === "text") return block.text;
    if (block.type === "audio") throw refusal("audio: no model here takes it", "send it as text");
    if (block.type === "resource_link") return `@${nameOf(block.uri, root)}`;
    if (block.type === "image") return attached(decoded(`image-${attach.length + 1}`, block.data));
    const { resource } = block;
    const name = nameOf(resource.uri, root);
    // The folders above the workspace say nothing of a file in it.
    const path = resource.uri.replace(pathToFileURL(root).href, "");
    if (`${path}/${name}`.split(/[/#?]/).some(isSecretName)) {
      throw refusal(`${name}: it may hold credentials`, "if it holds none, paste its text");
    }
    if (!("text" in resource)) return attached(decoded(name, resource.blob));
    // An attached file's lines are numbered from 1, which those of a selection are not.
    if (name.includes("#")) return `@${name}\n\`\`\`\n${resource.text}\n\`\`\`\n`;
    // The mark says that this is UTF-8, whatever encoding the workspace's own files have.
    return attached({ name, bytes: utf8(resource.text.replace(/^\ufeff?/, "\ufeff")) });
  });
  const touches = (at: number) => /\S/.test(parts[at - 1]?.at(-1) ?? "") && /^\S/.test(parts[at]!);
  return { input: parts.map((part, at) => touches(at) ? ` ${part}` : part).join(""), attach };
}
