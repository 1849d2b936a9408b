// Tabs, and the handles that resize panels.
import { el } from "./dom.ts";

export interface Panel {
  title: string;
  element: HTMLElement;
  /** Shown beside the title. */
  badge?: HTMLElement;
}

export class Tabs {
  readonly element: HTMLElement;
  private readonly tabs: Map<Panel, HTMLElement>;

  constructor(className: string, panels: Panel[]) {
    this.tabs = new Map(
      panels.map((it) => {
        Object.assign(it.element, { role: "tabpanel", ariaLabel: it.title });
        it.element.classList.add("panel");
        return [
          it,
          el("button", { role: "tab", onclick: () => this.show(it) }, it.title, it.badge),
        ];
      }),
    );
    const bar = el("div", { className: "tabs", role: "tablist" }, ...this.tabs.values());
    this.element = el("section", className, bar, ...panels.map((it) => it.element));
    this.show(panels[0]);
  }

  show(shown: Panel | undefined): void {
    for (const [panel, tab] of this.tabs) {
      panel.element.hidden = panel !== shown;
      tab.ariaSelected = String(panel === shown);
    }
  }
}

/** Dragging it sets the CSS variable of its name, which the next visit keeps. */
export function splitter(name: "left" | "right" | "bottom"): HTMLElement {
  const apply = (size: string | null): void => document.body.style.setProperty(`--${name}`, size);
  apply(localStorage.getItem(name));
  const handle = el("div", {
    className: `splitter splitter-${name}`,
    onpointerdown: (event) => handle.setPointerCapture(event.pointerId),
    onpointermove: ({ x, y, pointerId }) => {
      if (!handle.hasPointerCapture(pointerId)) return;
      const pixels = { left: x, right: innerWidth - x, bottom: innerHeight - y }[name];
      const size = `clamp(36px, ${pixels}px, ${name === "bottom" ? "80vh" : "45vw"})`;
      apply(size);
      localStorage.setItem(name, size);
    },
  });
  return handle;
}
