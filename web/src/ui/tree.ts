// The prim tree. Only the rows in view are elements, so a stage of any size scrolls freely.
import type { TreePrim } from "../api.ts";
import { lineage, parentOf } from "../paths.ts";
import type { Session } from "../session.ts";
import { el, fill, icon, searchBox } from "./dom.ts";
import type { Icon } from "./icons.ts";
import type { Panel } from "./panels.ts";

const ROW_PIXELS = 24;
const KINDS: [RegExp, Icon][] = [
  [/Joint$/, "joint"],
  [/^(Material|Shader|NodeGraph)$/, "material"],
  [/Light(_1)?$/, "light"],
  [/^Camera$/, "camera"],
  [/^(Xform|SkelRoot)$/, "group"],
  [/^(Scope|Physics.*|)$/, "scope"],
];

export const iconOf = (type: string, program: boolean): Icon =>
  program && /^(Scope)?$/.test(type)
    ? "program"
    : (KINDS.find(([kind]) => kind.test(type))?.[1] ?? "shape");

const depthOf = (path: string): number => path.split("/").length - 2;

export class Tree implements Panel {
  readonly title = "Stage";
  readonly element: HTMLElement;
  private readonly session: Session;
  private readonly search = searchBox("Filter prims", () => this.list());
  private readonly sheet = el("div", "tree-sheet");
  private readonly scroller = el(
    "div",
    { className: "scroll", role: "tree", tabIndex: 0 },
    this.sheet,
  );
  private readonly opened = new Map<string, boolean>();
  private readonly shown = new Map<string, HTMLElement>();
  private parents = new Set<string>();
  private rows: TreePrim[] = [];

  constructor(session: Session) {
    this.session = session;
    this.element = el("div", "", el("div", "bar", this.search), this.scroller);
    this.scroller.addEventListener("scroll", () => this.draw());
    this.scroller.addEventListener("keydown", (event) => this.takeKey(event));
    new ResizeObserver(() => this.draw()).observe(this.scroller);
    session.prims.listen((prims) => {
      this.parents = new Set(prims.map((it) => parentOf(it.path)));
      this.list();
    });
    session.selected.listen((path) => this.reveal(path));
  }

  private isOpen(path: string): boolean {
    return !!this.search.value || (this.opened.get(path) ?? depthOf(path) < 1);
  }

  private setOpen(path: string, open: boolean): void {
    this.opened.set(path, open);
    this.list();
  }

  private list(): void {
    const prims = this.session.prims.value;
    const wanted = this.search.value.toLowerCase();
    const matches = wanted
      ? prims.filter((it) => `${it.name} ${it.type}`.toLowerCase().includes(wanted))
      : [];
    const kept = new Set(matches.flatMap((it) => lineage(it.path)));
    let closed = "none";
    this.rows = prims.filter(({ path }) => {
      if (wanted) return kept.has(path);
      if (path.startsWith(closed)) return false;
      if (!this.isOpen(path)) closed = `${path}/`;
      return true;
    });
    this.sheet.style.height = `${this.rows.length * ROW_PIXELS}px`;
    this.shown.clear();
    this.draw();
  }

  private reveal(path: string | null): void {
    const hidden = lineage(parentOf(path ?? "")).filter((it) => !this.isOpen(it));
    for (const it of hidden) this.opened.set(it, true);
    if (hidden.length) this.list();
    const top = this.rows.findIndex((it) => it.path === path) * ROW_PIXELS;
    const { scrollTop, clientHeight } = this.scroller;
    if (top >= 0)
      this.scroller.scrollTop = Math.min(top, Math.max(scrollTop, top + ROW_PIXELS - clientHeight));
    this.draw();
  }

  private draw(): void {
    const first = Math.floor(this.scroller.scrollTop / ROW_PIXELS);
    const count = Math.ceil(this.scroller.clientHeight / ROW_PIXELS) + 1;
    const rows = this.rows.slice(first, first + count).map((prim) => {
      const row = this.shown.get(prim.path) ?? this.row(prim);
      this.shown.set(prim.path, row);
      row.ariaSelected = String(prim.path === this.session.selected.value);
      return row;
    });
    this.sheet.style.paddingTop = `${first * ROW_PIXELS}px`;
    const { children } = this.sheet;
    if (rows.length !== children.length || rows.some((it, i) => it !== children[i]))
      fill(this.sheet, ...rows);
  }

  private row({ path, name, type, active, body, program, variants }: TreePrim): HTMLElement {
    const open = this.parents.has(path) ? this.isOpen(path) : null;
    const onclick = (event: Event): void => {
      event.stopPropagation();
      this.setOpen(path, !open);
    };
    const row = el(
      "div",
      {
        className: `tree-row${active ? "" : " inactive"}${body ? " body" : ""}`,
        role: "treeitem",
        title: path,
        ariaLabel: name,
        ariaLevel: String(depthOf(path) + 1),
        ariaExpanded: open === null ? null : String(open),
        onclick: () => this.session.selected.set(path),
        ondblclick: () => this.session.framed.send(path),
      },
      open === null
        ? el("span", "twist")
        : el("span", { className: "twist", onclick }, icon("chevron")),
      icon(iconOf(type, program)),
      el("span", "name", name),
      variants && icon("variants"),
      program && iconOf(type, true) !== "program" && icon("program"),
      el("span", "type", type.replace(/^Physics/, "")),
    );
    row.style.paddingLeft = `${4 + 12 * depthOf(path)}px`;
    return row;
  }

  private takeKey(event: KeyboardEvent): void {
    const { selected } = this.session;
    const path = selected.value ?? "";
    const at = this.rows.findIndex((it) => it.path === path);
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      selected.set(this.rows[at + (event.key === "ArrowUp" ? -1 : 1)]?.path ?? selected.value);
    } else if (event.key === "ArrowLeft" && !(this.parents.has(path) && this.isOpen(path))) {
      selected.set(parentOf(path) || selected.value);
    } else if (event.key === "ArrowLeft" || event.key === "ArrowRight") {
      this.setOpen(path, event.key === "ArrowRight");
    } else {
      return;
    }
    event.preventDefault();
  }
}
