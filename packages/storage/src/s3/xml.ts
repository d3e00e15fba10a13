/** Reads the XML of S3's answers. */

type Texts = Record<string, string | undefined>;

export interface Document {
  /** The texts of the root's children, by their names. */
  top: Texts;
  /** The same for each element that has one of the repeated names. */
  lists: Record<string, Texts[]>;
}

/** Gives `undefined` for anything but a whole document with this root. */
export async function parseDocument(
  xml: Buffer,
  root: string,
  repeated: string[] = [],
): Promise<Document | undefined> {
  const parser = (await import("sax")).default.parser(true);
  const lists = Object.fromEntries(repeated.map((name): [string, Texts[]] => [name, []]));
  const open: Texts[] = [];
  let text = "";
  let top: Texts | undefined;
  parser.onopentag = () => {
    open.push({});
    text = "";
  };
  parser.ontext = (more) => (text += more);
  parser.onclosetag = (name) => {
    const children = open.pop() as Texts;
    if (open.length === 0) top = name === root ? children : undefined;
    else if (Object.hasOwn(lists, name)) lists[name].push(children);
    else open[open.length - 1][name] = text;
  };
  try {
    parser.write(String(xml)).close();
    return top && { top, lists };
  } catch {
    return undefined;
  }
}
