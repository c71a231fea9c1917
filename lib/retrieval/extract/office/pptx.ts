import { findAll } from "../../xml.ts";
import type { TextSink } from "../limits.ts";
import { OfficePackage } from "./package.ts";
import { PartText } from "./part_text.ts";

/** The slides of a presentation in their order, each with its speaker's notes and comments. */
export function readPptx(bytes: Uint8Array, out: TextSink): string {
  const file = new OfficePackage(bytes);
  const slides = file.listed(file.main("ppt/presentation.xml"), "sldId", /^ppt\/slides\/[^/]+$/);
  const backgrounds = new Set<string>();
  slides.forEach(({ part }, i) => {
    out.paragraph(`## Slide ${i + 1}`);
    for (const name of [part, ...file.related(part, "notesSlide", "comments")]) {
      new PartText(file, name, out).write();
    }
    // A layout's own words show on every slide that has it, and are written with the first.
    for (const layout of file.related(part, "slideLayout")) {
      for (const name of [layout, ...file.related(layout, "slideMaster")]) {
        if (backgrounds.has(name) || !file.has(name)) continue;
        backgrounds.add(name);
        // A placeholder (`ph`) there holds only a prompt, such as "Click to add text".
        new PartText(file, name, out).write((shape) => findAll(shape, "ph").length === 0);
      }
    }
  });
  return file.title;
}
