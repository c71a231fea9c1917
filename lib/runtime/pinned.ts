// What events name by hash and the model is sent: pinned text, and images.
import { digest } from "../base/hash.ts";
import { decodeText, utf8 } from "../base/text.ts";
import type { Passage, PinnedText } from "../core/events.ts";
import type { Said } from "../core/state.ts";
import { redactedBytes } from "../journal/blobs.ts";
import type { ImagePart, Message } from "../models/model.ts";
import type { OwnedTree } from "./owned_tree.ts";

/** What this process pinned itself, which may not be committed yet. */
const texts = new WeakMap<PinnedText, string>();

/** Adapters encode a message once, so it has to stay the same object from turn to turn. */
const sent = new WeakMap<Said, Message>();

/** A redacted text as an event names it, and the bytes that the journal has to keep for that. */
export async function pin(text: string, shown: Passage[]) {
  const bytes = utf8(text);
  const pinned: PinnedText = { blob: await digest(bytes), bytes: bytes.length, shown };
  texts.set(pinned, text.toWellFormed());
  return { pinned, bytes };
}

/** A replay has no blobs, and asks no model that could miss them. */
async function bytesOf(tree: OwnedTree, blob: string): Promise<Uint8Array | undefined> {
  const sealed = await tree.lease.blob(blob);
  return sealed && redactedBytes(sealed);
}

export async function pinnedText(tree: OwnedTree, pinned: PinnedText): Promise<string> {
  return texts.get(pinned) ?? decodeText(await bytesOf(tree, pinned.blob) ?? utf8("")).text;
}

function isPlain(said: Said): said is Said & Message {
  return said.role === "assistant" || !(said.images || said.role === "user" && said.attached);
}

/** The conversation as a provider takes it. */
export async function messagesOf(tree: OwnedTree, all: readonly Said[]): Promise<Message[]> {
  for (const said of all.filter((said): boolean => !isPlain(said))) {
    if (said.role === "assistant" || sent.has(said)) continue;
    const images: ImagePart[] = [];
    for (const { media_type: mediaType, blob } of said.images ?? []) {
      const data = (await bytesOf(tree, blob))?.toBase64();
      if (data) images.push({ type: "image", mediaType, data });
    }
    if (said.role === "tool") sent.set(said, { ...said, images });
    else {
      const files = said.attached ? `\n\n${await pinnedText(tree, said.attached)}` : "";
      sent.set(said, { role: "user", text: said.text + files, ...said.images && { images } });
    }
  }
  return all.map((said) => isPlain(said) ? said : sent.get(said)!);
}
