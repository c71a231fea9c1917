// What `node:path` is in the built program. Deno loads much of its Node layer for that module, in the
// main thread and again in each Worker, at about a tenth of a short command's time. The package
// holds Node's own POSIX functions, and a test compares the two. Windows gets the built-in module.
import light from "path-browserify";

/** What normalizing would change: `.`, `..`, and an empty name. */
const UNTIDY = /(^|\/)\.\.?(\/|$)|\/\/|\/$|^$/;

/** The package goes character by character, and most paths are tidy already. */
const quick: typeof light = {
  ...light,
  join(...parts: string[]) {
    const whole = parts.join("/");
    return parts[0] && !UNTIDY.test(whole) ? whole : light.join(...parts);
  },
  resolve(...parts: string[]) {
    const whole = parts.join("/");
    return whole[0] === "/" && parts[0] && !UNTIDY.test(whole) ? whole : light.resolve(...parts);
  },
  relative(from: string, to: string) {
    const isTidy = from[0] === "/" && to[0] === "/" && !UNTIDY.test(from + to);
    if (!isTidy) return light.relative(from, to);
    if (to.startsWith(`${from}/`)) return to.slice(from.length + 1);
    const [up, down] = [from.split("/"), to.split("/")];
    const shared = [...up, undefined].findIndex((name, at) =>
      name === undefined || name !== down[at]
    );
    return [...up.slice(shared).fill(".."), ...down.slice(shared)].join("/");
  },
};

const path =
  (Deno.build.os === "windows"
    ? process.getBuiltinModule("node:path")
    : quick) as typeof import("node:path");

export const { basename, delimiter, dirname, isAbsolute, join, posix, relative, resolve, sep } =
  path;
