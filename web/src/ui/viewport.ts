// The 3D view in the page, with its tools.
import { attempt, reason } from "../cell.ts";
import type { Cell } from "../cell.ts";
import type { Session } from "../session.ts";
import { followPointer } from "../view/pointer.ts";
import { View } from "../view/view.ts";
import { DRAGGED_ENTRY, spawn } from "./catalog.ts";
import { el, empty, fill, iconButton, menu } from "./dom.ts";
import { driver } from "./driver.ts";
import { onKey } from "./header.ts";
import type { Icon } from "./icons.ts";
import { banner, toasts } from "./notices.ts";

function toggle(symbol: Icon, label: string, key: string, shown: Cell<boolean>): HTMLElement {
  const flip = (): void => shown.set(!shown.value);
  const tool = iconButton(symbol, label, flip, key.toUpperCase());
  shown.watch((on) => (tool.ariaPressed = String(on)));
  onKey([key], flip);
  return tool;
}

function tools(session: Session, view: View): HTMLElement {
  const frame = (): void => session.framed.send(session.selected.value);
  onKey(["f"], frame);
  const cameras = el("span");
  let listed = "";
  view.cameras.watch((all) => {
    const paths = all.map((it) => it.path);
    if (paths.join() === listed) return;
    listed = paths.join();
    const choice = menu("Look through a camera", paths, "Camera", (path) => {
      const camera = view.cameras.value.find((it) => it.path === path);
      if (camera) view.lookThrough(camera);
      choice.selectedIndex = 0;
      choice.blur();
    });
    fill(cameras, paths.length > 0 && choice);
  });
  return el(
    "div",
    "view-tools",
    iconButton("frame", "Frame", frame, "F"),
    toggle("collider", "Colliders", "c", view.shown.colliders),
    toggle("joint", "Joints", "j", view.shown.joints),
    toggle("grid", "Grid", "g", view.shown.grid),
    cameras,
  );
}

export class Viewport {
  readonly element: HTMLElement;
  view: View | undefined;

  constructor(session: Session) {
    const canvas = el("canvas", { ariaLabel: "The scene", ariaBusy: "true", role: "img" });
    this.element = el(
      "main",
      "viewport",
      canvas,
      banner(session),
      driver(session),
      toasts(session),
    );
    attempt(this.open(session, canvas));
  }

  private async open(session: Session, canvas: HTMLCanvasElement): Promise<void> {
    const view = await View.create(session, canvas).catch((error: unknown) => {
      canvas.replaceWith(empty("camera", `This browser cannot draw in 3D: ${reason(error)}`));
    });
    if (!view) return;
    this.view = view;
    followPointer(view, session);
    canvas.addEventListener("dragover", (event) => {
      if (event.dataTransfer?.types.includes(DRAGGED_ENTRY)) event.preventDefault();
    });
    canvas.addEventListener("drop", (event) => {
      event.preventDefault();
      spawn(session, event.dataTransfer?.getData(DRAGGED_ENTRY) ?? "", view.dropPoint(event));
    });
    const summary = el("span");
    view.summary.watch((text) => (summary.textContent = text));
    const help = el("span", "", "Drag to orbit · right-drag to pan · drag a body to push it");
    this.element.append(tools(session, view), el("div", "view-footer", help, summary));
  }
}
