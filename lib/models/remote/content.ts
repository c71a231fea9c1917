import type { Content, ImagePart } from "../model.ts";

/** A provider refuses the whole request for an image of another type. */
const SHOWABLE = /^image\/(png|jpeg|gif|webp)$/;

/** A message's text and the images that can be sent. The text names those that cannot. */
export function sendable({ text, images = [] }: Content): Required<Content> {
  const notes = images.filter(({ mediaType }) => !SHOWABLE.test(mediaType))
    .map(({ mediaType }) => `[an image of type ${mediaType}, which the model cannot be shown]`);
  if (notes.length === 0) return { text, images };
  return {
    text: [text, ...notes].join("\n").trimStart(),
    images: images.filter(({ mediaType }) => SHOWABLE.test(mediaType)),
  };
}

/** An image as OpenAI's APIs take it. */
export function dataUrl({ mediaType, data }: ImagePart): string {
  return `data:${mediaType};base64,${data}`;
}
