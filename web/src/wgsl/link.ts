// Links a shader and its imports into one function that can stand inside another shader. Only what
// the fragment entry reaches is kept, and each name gets its module's prefix.
import { importPathOf, NAME, readModule, Refusal } from "./module.ts";
import type { Declaration, Module, Spot } from "./module.ts";

export interface Field {
  name: string;
  scalar: "f32" | "i32" | "u32";
  width: number;
}

export interface Linked {
  declarations: string;
  /** Where each line of `declarations` came from. */
  spots: Spot[];
  /** Takes what PARAMETERS lists and then the fields. Its columns: see `entryText`. */
  entry: string;
  fields: Field[];
  lit: boolean;
  timed: boolean;
  vertexEntry: Spot | undefined;
}

interface Member {
  attributes: string;
  name: string;
  type: string;
}

const PARAMETERS =
  "pixel: vec4f, world: vec3f, normal: vec3f, uv: vec2f, front: bool, model: mat4x4f, " +
  "eye: mat4x4f, view: mat4x4f, projection: mat4x4f, size: vec2f, time: f32, light: vec3f";

const VARYINGS: Record<string, string> = {
  "@builtin(position)": "pixel",
  "@builtin(front_facing)": "front",
  "@location(0)": "vec4(world, 1.0)",
  "@location(1)": "normal",
  "@location(2)": "uv",
  "@location(6)": "0u",
};

const STAGE_ATTRIBUTES =
  /@(?:fragment|invariant)\b|@(?:builtin|location|interpolate|group|binding|id)\s*\([^)]*\)/g;
const PATHS = new RegExp(
  String.raw`(?<![\p{XID_Continue}.@])${NAME}(?:::${NAME})*(?=(\s*:(?!:))?)`,
  "gu",
);
const MEMBERS = new RegExp(
  String.raw`((?:@\w+\s*(?:\([^)]*\))?\s*)*)(${NAME})\s*:\s*([\p{XID_Continue}:]+(?:\s*<[^>]*>)?)`,
  "gu",
);
const FRAGMENT = /^[^{]*@fragment\b/;
const LONGEST_CHAIN = 16;

function membersOf(text: string): Member[] {
  return [...text.matchAll(MEMBERS)].map(([, attributes = "", name = "", type = ""]) => ({
    attributes: attributes.replace(/\s/g, ""),
    name,
    type: type.replace(/\s/g, ""),
  }));
}

interface Item {
  module: Module;
  declaration: Declaration;
}

class Linker {
  readonly lines: string[] = [];
  readonly spots: Spot[] = [];
  readonly names = new Map<Declaration, string>();
  uniform: Item | undefined;
  private readonly modules = new Map<string, Module>();
  private readonly sources = new Map<string, [file: string, text: string]>();

  constructor(files: [string, string][]) {
    for (const [file, text] of files) {
      const path = importPathOf(text);
      if (path && !this.sources.has(path)) this.sources.set(path, [file, text]);
    }
  }

  checkImports(module: Module): void {
    for (const { path, ...spot } of module.imports.values()) {
      if (!this.sources.has(path) && !this.itemAt(path)) {
        throw new Refusal(spot, `the import ${path} is not available`);
      }
    }
  }

  private moduleAt(path: string): Module | undefined {
    const source = this.sources.get(path);
    if (source && !this.modules.has(path)) {
      const module = readModule(...source);
      this.modules.set(path, module);
      this.checkImports(module);
    }
    return this.modules.get(path);
  }

  itemAt(path: string, chain = 0): Item | undefined {
    const cut = path.lastIndexOf("::");
    const module = cut > 0 && chain < LONGEST_CHAIN ? this.moduleAt(path.slice(0, cut)) : undefined;
    return module && this.find(module, path.slice(cut + 2), chain + 1);
  }

  find(module: Module, path: string, chain = 0): Item | undefined {
    const declaration = module.declarations.get(path);
    if (declaration) return { module, declaration };
    const [head = "", ...rest] = path.split("::");
    return this.itemAt([module.imports.get(head)?.path ?? head, ...rest].join("::"), chain);
  }

  /** Adds a declaration and all that it uses, and gives its new name. */
  use(item: Item): string {
    const { module, declaration } = item;
    const known = this.names.get(declaration);
    if (known) return known;
    const name = `wgsl${this.names.size}_${declaration.name}`;
    this.names.set(declaration, name);

    let text = declaration.text;
    if (declaration.kind === "var" && /@binding/.test(text)) {
      if (this.uniform || !/<\s*uniform\s*>/.test(text)) {
        throw new Refusal(
          declaration,
          `${declaration.name} needs a binding beside the one uniform`,
        );
      }
      this.uniform = item;
      text = text.replace(/<\s*uniform\s*>/, "<private>");
    }
    const lines = text
      .replace(STAGE_ATTRIBUTES, (attribute) => attribute.replace(/[^\n]/g, ""))
      .split("\n")
      .map((line, i) => {
        const spot = { file: declaration.file, line: declaration.line + i };
        const renamed = line.replace(PATHS, (path, colon: string | undefined) => {
          const found =
            colon && declaration.kind === "struct" ? undefined : this.find(module, path);
          if (!found && path.includes("::")) throw new Refusal(spot, `${path} is not available`);
          return found ? this.use(found) : path;
        });
        return { spot, renamed };
      });
    this.lines.push(...lines.map((it) => it.renamed));
    this.spots.push(...lines.map((it) => it.spot));
    return name;
  }

  structOf(module: Module, type: string): (Item & { members: Member[] }) | undefined {
    const item = this.find(module, type);
    return item?.declaration.kind === "struct"
      ? { ...item, members: membersOf(item.declaration.text) }
      : undefined;
  }

  engine(name: string): string {
    const item = this.itemAt(`simstage::engine::${name}`);
    if (!item) throw new Error(`the engine module lacks ${name}`);
    return this.use(item);
  }
}

function argumentFor(linker: Linker, at: Item, member: Member, nested = false): string {
  const struct = nested ? undefined : linker.structOf(at.module, member.type);
  if (struct) {
    const values = struct.members.map((it) => argumentFor(linker, struct, it, true));
    return `${linker.use(struct)}(${values.join(", ")})`;
  }
  const value = Object.entries(VARYINGS).find(([key]) => member.attributes.includes(key))?.[1];
  if (!value) throw new Refusal(at.declaration, `the input ${member.name} is not available`);
  return value;
}

function fieldsOf(linker: Linker): Field[] {
  if (!linker.uniform) return [];
  const { module, declaration } = linker.uniform;
  const struct = linker.structOf(module, membersOf(declaration.text)[0]?.type ?? "");
  if (!struct) throw new Refusal(declaration, "the uniform must be a struct");
  return struct.members.map(({ name, type }) => {
    const match = /^(?:([fiu])32|vec([234])(?:([fiu])|<([fiu])32>))$/.exec(type);
    if (!match) throw new Refusal(struct.declaration, `${name} is no number and no vector`);
    const scalar = `${match[1] ?? match[3] ?? match[4] ?? ""}32` as Field["scalar"];
    return { name, scalar, width: Number(match[2] ?? 1) };
  });
}

function callOf(linker: Linker, entry: Item): string {
  const { text } = entry.declaration;
  const [, parameters = "", result = ""] = /\bfn\b[^(]*\(([^{]*?)\)\s*->([^{]*)/.exec(text) ?? [];
  if (!result) throw new Refusal(entry.declaration, "the fragment entry must return a colour");
  const values = membersOf(parameters).map((it) => argumentFor(linker, entry, it));
  const colour = linker.structOf(entry.module, result.trim())?.members[0];
  return `${linker.use(entry)}(${values.join(", ")})${colour ? `.${colour.name}` : ""}`;
}

// It returns the surface that the shader wants lit, in three columns, and then its colour.
function entryText(linker: Linker, call: string, fields: Field[]): string {
  const engine = (name: string): string => linker.engine(name);
  const uniform = linker.uniform ? linker.use(linker.uniform) : "";
  const settings = fields.map(({ name, scalar, width }, i) => {
    const type = width === 1 ? scalar : `vec${width}<${scalar}>`;
    return `${uniform}.${name} = ${type}(field${i}.${"xyzw".slice(0, width)});`;
  });
  const more = fields.map((_, i) => `, field${i}: vec4f`).join("");
  return `fn wgsl_entry(${PARAMETERS}${more}) -> mat4x4f {
    ${engine("view")} = ${engine("View")}(
        eye[3].xyz, eye, view, projection, projection * view, vec4(0.0, 0.0, size), 1.0);
    ${engine("globals")}.time = time;
    ${engine("world_from_local")} = model;
    ${engine("answer")} = light;
    ${engine("asked")}.normal = normal;
    ${settings.join("\n")}
    let color: vec4f = ${call};
    let s = ${engine("asked")};
    return mat4x4(s.base_color, vec4(s.normal, s.roughness), vec4(s.emissive, s.metallic), color);
}`;
}

/** `files` are by name, and `builtIn` is the text of modules.wgsl. Throws a Refusal. */
export function link(file: string, files: Record<string, string>, builtIn: string): Linked {
  const folder = file.slice(0, file.lastIndexOf("/"));
  const far = (name: string): number => Number(name.slice(0, name.lastIndexOf("/")) !== folder);
  const linker = new Linker([
    ...builtIn.split(/^(?=#define_import_path)/m).map((text): [string, string] => ["", text]),
    ...Object.entries(files).sort(([a], [b]) => far(a) - far(b)),
  ]);
  const module = readModule(file, files[file] ?? "");
  const all = [...module.declarations.values()];
  const declaration = all.find((it) => FRAGMENT.test(it.text));
  if (!declaration) throw new Refusal({ file, line: 1 }, "the shader has no @fragment entry");
  linker.checkImports(module);

  const call = callOf(linker, { module, declaration });
  const fields = fieldsOf(linker);
  const [lit = false, timed = false] = ["light", "globals"].map((name) => {
    const item = linker.itemAt(`simstage::engine::${name}`);
    return item && linker.names.has(item.declaration);
  });
  const entry = entryText(linker, call, fields);
  return {
    declarations: linker.lines.join("\n"),
    spots: linker.spots,
    entry,
    fields,
    lit,
    timed,
    vertexEntry: all.find((it) => /^[^{]*@vertex\b/.test(it.text)),
  };
}
