// Colours for one line of usda, Rhai, Modelica, Python, WGSL or XML.
import { el } from "./dom.ts";

const KEYWORDS =
  "def over class uniform custom prepend append delete rel variantSet fn let const var struct if " +
  "else elseif elif for while loop in return break continue switch true false this import from " +
  "model block end equation algorithm parameter constant input output connect extends when then " +
  "and or not";

export function highlighter(hashComments: boolean): (line: string) => (Node | string)[] {
  const kinds = {
    comment: hashComments ? "#.*" : String.raw`//.*|/\*.*?\*/|<!--.*?-->`,
    text: String.raw`"(?:[^"\\]|\\.)*"|@[^@\s(]+@|</[\w/.:]*>`,
    keyword: String.raw`\b(?:${KEYWORDS.replaceAll(" ", "|")})\b(?![:(])`,
    numeral: String.raw`\b\d+\.?\d*(?:e[-+]?\d+)?`,
  };
  const pattern = new RegExp(
    Object.values(kinds)
      .map((it) => `(${it})`)
      .join("|"),
    "g",
  );
  return (line) => {
    const pieces: (Node | string)[] = [];
    let end = 0;
    for (const match of line.matchAll(pattern)) {
      const kind = Object.keys(kinds)[match.slice(1).findIndex(Boolean)];
      pieces.push(line.slice(end, match.index), el("span", kind, match[0]));
      end = match.index + match[0].length;
    }
    return [...pieces, line.slice(end)];
  };
}
