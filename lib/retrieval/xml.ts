import { Parser } from "htmlparser2";

/** Hears the elements of an XML text, by their names without a namespace prefix. */
export interface XmlVisitor {
  open?(name: string, attributes: Record<string, string>): void;
  /** `text` is what stands between the element's last tag and its end. */
  close?(name: string, text: string): void;
}

const local = (name: string) => name.slice(name.indexOf(":") + 1);

/** Walks an XML text. Entities that a DTD declares are never expanded. */
export function visitXml(xml: string, visitor: XmlVisitor): void {
  let text = "";
  new Parser({
    onopentag(name, attributes) {
      text = "";
      visitor.open?.(local(name), attributes);
    },
    ontext: (more) => text += more,
    onclosetag(name) {
      visitor.close?.(local(name), text);
      text = "";
    },
  }, { xmlMode: true }).end(xml);
}

/** An element with all that it holds. Neither its name nor its attributes' have a prefix. */
export interface XmlElement {
  name: string;
  attributes: Record<string, string>;
  children: XmlElement[];
  /** What stands between the element's last tag and its end. */
  text: string;
}

/** How many elements one tree may hold. Each takes about 200 bytes. */
const MAX_ELEMENTS = 2_000_000;

/**
 * Gives `take` each outermost element whose name is in `names`, as a tree. One tree is held at a
 * time, so a long document costs no more memory than its largest paragraph or row.
 */
export function eachElement(
  xml: string,
  names: readonly string[],
  take: (element: XmlElement) => void,
): void {
  const open: XmlElement[] = [];
  let size = 0;
  visitXml(xml, {
    open(name, prefixed) {
      if (open.length === 0 && !names.includes(name)) return;
      size = open.length === 0 ? 1 : size + 1;
      if (size > MAX_ELEMENTS) throw new Error(`one <${open[0]!.name}> holds too many elements`);
      const attributes: Record<string, string> = {};
      for (const key in prefixed) attributes[local(key)] = prefixed[key]!;
      const element = { name, attributes, children: [], text: "" };
      open.at(-1)?.children.push(element);
      open.push(element);
    },
    close(_, text) {
      const element = open.pop();
      if (element) element.text = text;
      if (element && open.length === 0) take(element);
    },
  });
}

/** The element that is reached by taking the first child of each name in turn. */
export function childOf(from: XmlElement | undefined, ...path: string[]): XmlElement | undefined {
  for (const step of path) from = from?.children.find(({ name }) => name === step);
  return from;
}

/** The `val` attribute of {@link childOf}, which is where Office keeps a setting. */
export function valueOf(from: XmlElement | undefined, ...path: string[]): string | undefined {
  return childOf(from, ...path)?.attributes.val;
}

/** The outermost elements called `name` inside `from`, at any depth. */
export function findAll(from: XmlElement | undefined, name: string): XmlElement[] {
  return from?.children.flatMap((child) => child.name === name ? child : findAll(child, name)) ??
    [];
}
