// Making elements. Strings become text nodes, so nothing from a stage is ever read as markup.
import { ICONS } from "./icons.ts";
import type { Icon } from "./icons.ts";

export type Child = Node | string | null | undefined | false;
type Tags = HTMLElementTagNameMap;
type Settings<Element> = Partial<Omit<Element, "style" | "innerHTML" | "outerHTML">>;

const present = (children: Child[]): (Node | string)[] =>
  children.filter((it): it is Node | string => !!it);

export function el<Tag extends keyof Tags>(
  tag: Tag,
  settings: string | Settings<Tags[Tag]> = "",
  ...children: Child[]
): Tags[Tag] {
  const element = document.createElement(tag);
  if (settings)
    Object.assign(element, typeof settings === "string" ? { className: settings } : settings);
  element.append(...present(children));
  return element;
}

export function fill(element: Element, ...children: Child[]): void {
  element.replaceChildren(...present(children));
}

export function icon(name: Icon): SVGElement {
  const namespace = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(namespace, "svg");
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.setAttribute("class", `icon icon-${name}`);
  svg.ariaHidden = "true";
  svg.appendChild(document.createElementNS(namespace, "path")).setAttribute("d", ICONS[name]);
  return svg;
}

export function button(label: string, onclick: () => void, symbol?: Icon): HTMLButtonElement {
  return el(
    "button",
    { type: "button", className: "button", onclick },
    symbol && icon(symbol),
    label,
  );
}

export function iconButton(
  symbol: Icon,
  label: string,
  act: () => void,
  key = "",
): HTMLButtonElement {
  const title = key ? `${label} (${key})` : label;
  const onclick = (event: Event): void => {
    event.stopPropagation();
    act();
  };
  return el(
    "button",
    { type: "button", className: "tool", title, ariaLabel: label, onclick },
    icon(symbol),
  );
}

export function link(text: string, title: string, act: () => void): HTMLButtonElement {
  const onclick = (event: Event): void => {
    event.stopPropagation();
    act();
  };
  return el("button", { type: "button", className: "link", title, onclick }, text);
}

export function menu(
  label: string,
  options: string[],
  chosen: string | null,
  choose: (option: string) => void,
): HTMLSelectElement {
  const select = el("select", { ariaLabel: label, onchange: () => choose(select.value) });
  if (chosen === null || !options.includes(chosen)) {
    select.append(el("option", { disabled: true, selected: true }, chosen || "none"));
  }
  select.append(
    ...options.map((value) => el("option", { value, selected: value === chosen }, value)),
  );
  return select;
}

export function searchBox(label: string, changed: () => void): HTMLInputElement {
  return el("input", { type: "search", placeholder: label, ariaLabel: label, oninput: changed });
}

export function empty(symbol: Icon, text: string): HTMLElement {
  return el("div", "empty", icon(symbol), el("p", "", text));
}

/** To about `digits` figures, with no noise from rounding. */
export function figure(value: number | null, digits = 4): string {
  if (value === null) return "–";
  const rounded = Number(value.toPrecision(Math.max(digits, String(Math.trunc(value)).length)));
  return rounded && Math.abs(rounded) < 1e-4 ? value.toExponential(1) : String(rounded);
}
