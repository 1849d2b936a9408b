// The selected prim: its variants, sliders, ports and attributes, and where each value came from.
import { command } from "../api.ts";
import type { Attribute, Prim, Source, Value } from "../api.ts";
import { attempt, latest } from "../cell.ts";
import { lastName, primOf } from "../paths.ts";
import type { Session } from "../session.ts";
import type { Shading } from "../wgsl/material.ts";
import { askToAttach } from "./attach.ts";
import { controlFor, slider, tuple } from "./controls.ts";
import type { Edit } from "./controls.ts";
import { button, el, empty, fill, icon, iconButton, link, menu } from "./dom.ts";
import type { Child } from "./dom.ts";
import { onKey } from "./header.ts";
import { PortList } from "./ports.ts";
import { iconOf } from "./tree.ts";

/** Where there is too little room, it is the namespace that is cut short. */
function namespaced(name: string): HTMLElement[] {
  const cut = name.lastIndexOf(":") + 1;
  return [el("span", "namespace", name.slice(0, cut)), el("span", "", name.slice(cut))];
}

export class Inspector {
  readonly element = el("aside", { className: "inspector scroll", ariaLabel: "Inspector" });
  private readonly session: Session;
  private readonly ports: PortList;
  private readonly opened = new Map([["Schema defaults", false]]);
  private shownPath: string | null = null;
  /** While the user drags or types, or an edit is on its way, the controls are left alone. */
  private touched = false;
  private pressed = false;
  private sending = 0;
  private stale = false;

  constructor(session: Session) {
    this.session = session;
    this.ports = new PortList(session);
    const settle = (change: () => void) => (): void => {
      change();
      setTimeout(() => this.stale && this.refresh());
    };
    this.element.addEventListener("input", () => (this.touched = true));
    this.element.addEventListener("pointerdown", ({ target }) => {
      this.pressed = !(target instanceof HTMLSelectElement);
    });
    for (const name of ["change", "focusout"]) {
      this.element.addEventListener(
        name,
        settle(() => (this.touched = false)),
      );
    }
    for (const name of ["pointerup", "pointercancel"]) {
      addEventListener(
        name,
        settle(() => (this.pressed = false)),
      );
    }
    session.selected.watch(() => this.refresh());
    session.recomposed.listen(() => this.refresh());
    session.shadings.listen((all) => all.length && this.refresh());
    onKey(["delete"], () => this.remove());
    onKey(["escape"], () => session.selected.set(null));
  }

  private readonly refresh = latest(async () => {
    const path = this.session.selected.value;
    // A prim that an edit has just removed is no error.
    const prim = path ? await command("GetPrim", { path }).catch(() => null) : null;
    const same = path === this.shownPath;
    this.stale = same && (this.touched || this.pressed || this.sending > 0);
    this.element.ariaBusy = String(this.stale);
    if (this.stale) return;
    this.shownPath = path;
    await this.ports.load(prim?.path ?? null);
    const focused =
      this.element.contains(document.activeElement) && document.activeElement?.ariaLabel;
    const top = same ? this.element.scrollTop : 0;
    fill(
      this.element,
      ...(prim
        ? this.describe(prim)
        : [empty("pointer", "Select a prim in the view or in the tree.")]),
    );
    this.element.scrollTop = top;
    const controls = [...this.element.querySelectorAll<HTMLElement>("input, select")];
    if (same && focused)
      controls.find((it) => it.ariaLabel === focused)?.focus({ preventScroll: true });
  });

  private remove(): void {
    const target = this.session.selected.value;
    if (target) attempt(command("DeleteEntity", { target }));
  }

  private editor(path: string, name: string, type: string): Edit {
    return latest(async (value: Value, gesture?: string) => {
      this.sending++;
      this.element.ariaBusy = "true";
      await command("SetAttribute", { path, name, type, value, gesture }).finally(() => {
        this.sending--;
        setTimeout(() => this.refresh());
      });
    });
  }

  private describe(prim: Prim): Child[] {
    const { path, attributes } = prim;
    const rows = (some: Attribute[]): Child[] => some.map((it) => this.attribute(path, it));
    const plain = attributes.filter((it) => !it.slider);
    const isAuthored = (it: Attribute): boolean => !!it.source || it.connections.length > 0;
    const shadings = this.session.shadings.value.filter(
      (it) => it.wearers.has(path) || it.shader.path === path,
    );
    const variants = prim.variant_sets.map(({ name, variants, selected }) => {
      const choose = (variant: string): void =>
        attempt(
          command("SetVariantSelection", { path, variant_set: name, variant }).finally(
            this.refresh,
          ),
        );
      return el(
        "div",
        "field inline",
        el("span", "name", name),
        menu(name, variants, selected, choose),
      );
    });
    const relationships = prim.relationships
      .filter((it) => it.targets.length)
      .map(({ name, targets }) =>
        el("div", "field", el("span", "name", name), ...this.targets(targets)),
      );
    return [
      this.heading(prim),
      this.section("Variants", variants),
      this.section("Parameters", rows(attributes.filter((it) => it.slider))),
      this.section("Shader", shadings[0] ? this.shader(shadings[0]) : []),
      this.section("Attributes", rows(plain.filter(isAuthored))),
      this.section("Relationships", relationships),
      this.section("Ports", this.ports.rows),
      this.section("Schema defaults", rows(plain.filter((it) => !isAuthored(it)))),
    ];
  }

  private heading({ path, type, doc, schemas, source }: Prim): HTMLElement {
    const { session } = this;
    const program = schemas.includes("LunCoProgramAPI");
    return el(
      "div",
      "heading",
      el(
        "div",
        "cluster",
        icon(iconOf(type, program)),
        el("h2", "", lastName(path)),
        iconButton("frame", "Frame this prim", () => session.framed.send(path), "F"),
        iconButton("bin", "Delete", () => this.remove(), "Del"),
      ),
      el("div", "cluster spread", el("code", "path", path), source && this.source(source)),
      doc && el("p", "doc", doc),
      el(
        "div",
        "chips",
        type && el("span", "chip accent", type),
        ...schemas.map((it) => el("span", "chip", it)),
      ),
      program
        ? button("Edit source", () => session.opened.send({ program: path }), "program")
        : button("Attach program…", () => askToAttach(session, path), "add"),
    );
  }

  private section(title: string, rows: Child[]): Child {
    if (!rows.length) return null;
    const open = this.opened.get(title) ?? true;
    const summary = el(
      "summary",
      { onclick: () => this.opened.set(title, !details.open) },
      icon("chevron"),
      title,
    );
    const details = el("details", { open }, summary, ...rows);
    return details;
  }

  private source({ file, line, arc }: Source): HTMLElement {
    const place = `${lastName(file)}${line ? `:${line}` : ""}`;
    const text = arc === "local" ? place : `${arc} · ${place}`;
    return link(text, `${arc}: ${file}:${line}`, () => this.session.opened.send({ file, line }));
  }

  private targets(paths: string[]): HTMLElement[] {
    return paths.map((it) =>
      el(
        "div",
        "target",
        link(it, "Select", () => this.session.selected.set(primOf(it))),
      ),
    );
  }

  private attribute(path: string, it: Attribute): HTMLElement {
    const weaker = it.opinions
      .slice(1)
      .map((opinion) => el("div", "overridden", el("s", "", opinion.text), this.source(opinion)));
    return el(
      "div",
      "field",
      el(
        "div",
        "cluster spread",
        el(
          "span",
          {
            className: "name",
            title: [`${it.type} ${it.name}`, it.doc].filter(Boolean).join("\n"),
          },
          ...namespaced(it.name),
        ),
        it.animated && el("span", "chip", "animated"),
        it.source && this.source(it.source),
      ),
      (it.text !== null || !it.connections.length) &&
        controlFor(it, this.editor(path, it.name, it.type)),
      ...this.targets(it.connections),
      ...weaker,
    );
  }

  private shader(shading: Shading): Child[] {
    const { fields, annotations, file } = shading.program;
    const rows = fields.flatMap((field) => {
      const note = annotations.fields.get(field.name);
      if (!note?.range && !note?.colour) return [];
      const label = note.label ?? field.name;
      const input = shading.inputFor(field.name);
      const scalar = field.scalar === "f32" ? "float" : "int";
      const type = note.colour
        ? `color${field.width}f`
        : scalar + (field.width > 1 ? String(field.width) : "");
      const edit = this.editor(
        input?.prim ?? shading.shader.path,
        input?.attribute ?? `inputs:${field.name}`,
        input?.type ?? type,
      );
      const values = shading.valueOf(field);
      const [min = 0, max = 1] = note.range ?? [];
      const port = shading.ports.get(field.name);
      const control = port
        ? el("code", "value", `driven by ${port}`)
        : field.width === 1
          ? slider(label, values[0] ?? 0, { min, max }, !!note.whole || scalar === "int", edit)
          : tuple(label, values, !!note.colour, edit);
      return el(
        "div",
        "field",
        el("span", { className: "name", title: field.name }, label),
        control,
      );
    });
    return [el("div", "field", this.source({ file, line: 0, arc: "local" })), ...rows];
  }
}
