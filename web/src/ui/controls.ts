// Controls for one value. A drag gives many values with one gesture, which is one step of undo.
import type { Attribute, Slider, Value } from "../api.ts";
import { el, figure, menu } from "./dom.ts";

export type Edit = (value: Value, gesture?: string) => void;

const LONGEST_TUPLE = 4;

function onDrag(input: HTMLInputElement, changed: (gesture: string) => void): void {
  let gesture: string | null = null;
  input.addEventListener("input", () => changed((gesture ??= Math.random().toString(36).slice(2))));
  input.addEventListener("change", () => (gesture = null));
}

export function numberBox(
  label: string,
  value: number | null,
  edit: (value: number) => void,
): HTMLInputElement {
  const input = el("input", {
    className: "number",
    inputMode: "decimal",
    ariaLabel: label,
    value: value === null ? "" : figure(value, 6),
    onchange: () => {
      const number = Number(input.value.trim().replace(",", ".") || NaN);
      input.ariaInvalid = String(!Number.isFinite(number));
      if (Number.isFinite(number)) edit(number);
    },
  });
  return input;
}

export function slider(
  label: string,
  value: number,
  hints: Slider,
  whole: boolean,
  edit: Edit,
): HTMLElement {
  const { min, max, unit } = hints;
  const step = whole ? 1 : 10 ** Math.floor(Math.log10((max - min) / 100));
  const range = el("input", {
    type: "range",
    ariaLabel: label,
    min: `${min}`,
    max: `${max}`,
    step: `${step}`,
  });
  const box = numberBox(`${label} value`, value, edit);
  const paint = (): void => {
    range.style.setProperty("--filled", `${(100 * (range.valueAsNumber - min)) / (max - min)}%`);
  };
  range.valueAsNumber = value;
  paint();
  onDrag(range, (gesture) => {
    paint();
    box.value = figure(range.valueAsNumber, 6);
    edit(range.valueAsNumber, gesture);
  });
  return el("div", "control", range, box, unit && el("span", "unit", unit));
}

const toSrgb = (it: number): number =>
  it <= 0.0031308 ? 12.92 * it : 1.055 * it ** (1 / 2.4) - 0.055;
const toLinear = (it: number): number =>
  it <= 0.04045 ? it / 12.92 : ((it + 0.055) / 1.055) ** 2.4;

function swatch(label: string, colour: number[], edit: Edit): HTMLElement {
  const bytes = colour
    .slice(0, 3)
    .map((it) => Math.round(255 * toSrgb(Math.min(Math.max(it, 0), 1))));
  const value = `#${bytes.map((it) => it.toString(16).padStart(2, "0")).join("")}`;
  const input = el("input", { type: "color", ariaLabel: label, value });
  onDrag(input, (gesture) => {
    const chosen = [1, 3, 5].map((at) =>
      toLinear(parseInt(input.value.slice(at, at + 2), 16) / 255),
    );
    edit([...chosen.map((it) => Number(it.toFixed(4))), ...colour.slice(3)], gesture);
  });
  return input;
}

export function tuple(label: string, values: number[], colour: boolean, edit: Edit): HTMLElement {
  const now = [...values];
  const boxes = values.map((value, i) =>
    numberBox(values.length > 1 ? `${label} ${i + 1}` : label, value, (changed) => {
      now[i] = changed;
      edit(now.length > 1 ? [...now] : changed);
    }),
  );
  return el("div", "control", colour && values.length > 2 && swatch(label, values, edit), ...boxes);
}

const isTuple = (value: Value | null | undefined): value is number[] =>
  Array.isArray(value) &&
  value.length <= LONGEST_TUPLE &&
  value.every((it) => typeof it === "number");

/** What suits an attribute; its text where it cannot be edited here. */
export function controlFor(attribute: Attribute, edit: Edit): HTMLElement {
  const { name, type, value, text, allowed, slider: hints } = attribute;
  const fixed = el("code", { className: "value", title: text ?? "" }, text ?? "none");
  if (attribute.animated) return fixed;
  if (type === "color3f[]" && Array.isArray(value) && value.length === 1 && isTuple(value[0])) {
    return tuple(name, value[0], true, (colour, gesture) => edit([colour], gesture));
  }
  if (type.endsWith("[]")) return fixed;
  if (typeof value === "boolean") {
    return el("input", {
      type: "checkbox",
      ariaLabel: name,
      checked: value,
      onchange: () => edit(!value),
    });
  }
  if (hints && (typeof value === "number" || value === null)) {
    return slider(name, value ?? hints.min, hints, type.includes("int"), edit);
  }
  if (typeof value === "number") return tuple(name, [value], false, edit);
  if (isTuple(value)) return tuple(name, value, type.startsWith("color"), edit);
  if (allowed?.length) return menu(name, allowed, typeof value === "string" ? value : null, edit);
  if (typeof value !== "string" || value.includes("\n")) return fixed;
  const input = el("input", {
    ariaLabel: name,
    value,
    spellcheck: false,
    onchange: () => edit(input.value),
  });
  return input;
}
