// The `//!@` comments of a shader, which say how its fields are filled and shown.

export interface Annotation {
  line: number;
  label?: string;
  range?: [number, number];
  whole?: boolean;
  colour?: boolean;
  fallback?: number[];
  engine?: boolean;
}

export interface Annotations {
  fields: Map<string, Annotation>;
  /** The lines of those that cannot be read. */
  faults: number[];
}

const numbersIn = (text: string): number[] => text.split(/[\s,]+/).map((it) => Number(it || NaN));

// ui := ("color" | "int"? min max)? label?
function readUi(text: string, into: Annotation): boolean {
  const [, kind, range = "", label] = /^(color|int)?\s*([^"]*?)\s*(?:"(.*)")?$/.exec(text) ?? [];
  const [low = NaN, high = NaN] = numbersIn(range);
  Object.assign(into, { label, colour: kind === "color", whole: kind === "int" });
  if (high > low) into.range = [low, high];
  return high > low || (!range && kind !== "int");
}

export function readAnnotations(source: string): Annotations {
  const result: Annotations = { fields: new Map(), faults: [] };
  source.split("\n").forEach((text, i) => {
    const [, word, name = "", rest = ""] = /^\s*\/\/!@(\w+)\s*(\w*)\s*(.*?)\s*$/.exec(text) ?? [];
    if (!word) return;
    const field = result.fields.get(name) ?? { line: i + 1 };
    let sound = word === "engine";
    if (word === "engine") field.engine = true;
    if (word === "ui") sound = readUi(rest, field);
    if (word === "default") {
      const numbers = numbersIn(rest.replace(/\s*\/\/.*/, ""));
      sound = numbers.every(Number.isFinite);
      if (sound) field.fallback = numbers;
    }
    if (sound) result.fields.set(name, field);
    else result.faults.push(i + 1);
  });
  return result;
}

/** The field that a shader input fills: rimColor and rim_color both fill rim_color. */
export const snakeCase = (name: string): string =>
  name.replace(/([a-z0-9])([A-Z])/g, "$1_$2").toLowerCase();
