// Reads one WGSL file: its directives, and then its declarations.

export interface Spot {
  file: string;
  line: number;
}

export class Refusal extends Error {
  readonly spot: Spot;

  constructor(spot: Spot, message: string) {
    super(message);
    this.spot = spot;
  }
}

export interface Declaration extends Spot {
  kind: string;
  name: string;
  text: string;
}

export interface Module {
  file: string;
  /** Full paths, by the name that each goes by here. */
  imports: Map<string, Spot & { path: string }>;
  declarations: Map<string, Declaration>;
}

export const NAME = String.raw`[\p{XID_Start}_]\p{XID_Continue}*`;

const DEFINED = {
  MATERIAL_BIND_GROUP: "2",
  VERTEX_POSITIONS: "",
  VERTEX_NORMALS: "",
  VERTEX_UVS: "",
  VERTEX_UVS_A: "",
  VERTEX_OUTPUT_INSTANCE_INDEX: "",
};

/** Every line stays where it is. Block comments nest. */
function withoutComments(text: string): string {
  let depth = 0;
  let inLine = false;
  return text.replace(/\/\/|\/\*|\*\/|\n|[^/*\n]+|./g, (piece) => {
    if (piece === "\n") {
      inLine = false;
      return piece;
    }
    if (inLine) return "";
    if (piece === "/*") depth++;
    else if (depth && piece === "*/") depth--;
    else if (!depth && piece === "//") inLine = true;
    else if (!depth) return piece;
    return " ";
  });
}

export function importPathOf(text: string): string | undefined {
  return /^[ \t\uFEFF]*#define_import_path[ \t]+([\w:]+)/m.exec(text)?.[1];
}

// import := path ("as" name)? | path "::" "{" (import ","?)* "}"
function readImport(module: Module, text: string, spot: Spot): void {
  const prefixes = [""];
  for (const [piece, path = "", alias] of text.matchAll(/([\w:]+)(?:\s+as\s+(\w+)|\s*\{)?|\S/g)) {
    const full = (prefixes.at(-1) ?? "") + path;
    if (path && piece.endsWith("{")) prefixes.push(full);
    else if (path) module.imports.set(alias ?? full.replace(/.*::/, ""), { ...spot, path: full });
    else if (piece === "}") prefixes.pop();
    else if (piece !== "," && piece !== ";") {
      throw new Refusal(spot, "an import must name a module by its #define_import_path");
    }
  }
}

function preprocess(module: Module, text: string): string {
  const lines = withoutComments(text.replace(/^\uFEFF|\r/g, "")).split("\n");
  const defined = new Map(Object.entries(DEFINED));
  const branches: (Spot & { taken: boolean; done: boolean })[] = [];
  const kept = lines.map(() => "");
  for (let i = 0; i < lines.length; i++) {
    const spot = { file: module.file, line: i + 1 };
    const line = lines[i] ?? "";
    const [, word, rest = ""] = /^\s*#(\w+)\s*(.*?)\s*$/.exec(line) ?? [];
    const branch = branches.at(-1);
    if (word === "ifdef" || word === "ifndef") {
      const taken = defined.has(rest) === (word === "ifdef");
      branches.push({ ...spot, taken, done: taken });
    } else if (word === "else" && branch) {
      const [test, name = ""] = rest.split(/\s+/);
      branch.taken = !branch.done && (!test || defined.has(name) === (test === "ifdef"));
      branch.done ||= branch.taken;
    } else if (word === "endif" && branch) {
      branches.pop();
    } else if (word !== "if" && branches.some((it) => !it.taken)) {
      continue;
    } else if (word === "import") {
      let whole = rest;
      while (whole.split("{").length > whole.split("}").length && ++i < lines.length) {
        whole += ` ${lines[i] ?? ""}`;
      }
      readImport(module, whole, spot);
    } else if (word === "define") {
      const [name = "", value = ""] = rest.split(/\s+/);
      defined.set(name, value);
    } else if (!word) {
      kept[i] = line.replace(/#\{(\w+)\}/g, (whole, name: string) => {
        const value = defined.get(name);
        if (value === undefined) throw new Refusal(spot, `${whole} is not defined`);
        return value;
      });
    } else if (word !== "define_import_path") {
      throw new Refusal(spot, `#${word} cannot stand here`);
    }
  }
  if (branches[0]) throw new Refusal(branches[0], "this condition has no #endif");
  return kept.join("\n");
}

const HEAD = new RegExp(
  String.raw`^(?:@\w+\s*(?:\([^)]*\))?\s*)*(fn|struct|const|var|alias|override)\b\s*(?:<[^>]*>)?\s*(${NAME})`,
  "u",
);

export function readModule(file: string, source: string): Module {
  const module: Module = { file, imports: new Map(), declarations: new Map() };
  const text = preprocess(module, source);
  let start = 0;
  let line = 1;
  let depth = 0;
  const take = (end: number): void => {
    const whole = text.slice(start, end);
    const body = whole.trimStart();
    line += whole.slice(0, whole.length - body.length).split("\n").length - 1;
    const [, kind, name] = HEAD.exec(body) ?? [];
    if (kind && name && !depth && /[;}]$/.test(body)) {
      if (module.declarations.has(name)) {
        throw new Refusal({ file, line }, `${name} is declared twice`);
      }
      module.declarations.set(name, { file, line, kind, name, text: body });
    } else if (!/^(;?$|diagnostic\b|const_assert\b)/.test(body)) {
      throw new Refusal(
        { file, line },
        depth ? "a brace is not matched" : "expected a declaration",
      );
    }
    line += body.split("\n").length - 1;
    start = end;
  };
  for (const { 0: mark, index } of text.matchAll(/[{};]/g)) {
    depth += mark === "{" ? 1 : mark === "}" ? -1 : 0;
    if (depth <= 0) take(index + 1);
  }
  take(text.length);
  return module;
}
