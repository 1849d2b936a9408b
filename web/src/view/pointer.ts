// The pointer in the view: a click picks, and a drag orbits, pans or pushes a body.
import * as three from "three/webgpu";
import { command } from "../api.ts";
import { latest } from "../cell.ts";
import { lineage } from "../paths.ts";
import type { Session } from "../session.ts";
import { lineMaterial } from "./overlays.ts";
import type { View } from "./view.ts";

const CLICK_PIXELS = 4;
const RENEW_MS = 100; // The server lets go of a body that it hears nothing of.

/** A body on a spring that ends under the pointer. */
class Grip {
  private readonly view: View;
  private readonly body: string;
  private readonly point: three.Vector3;
  private readonly toward: three.Vector3;
  private readonly plane = new three.Plane();
  private readonly line = new three.Line(new three.BufferGeometry(), lineMaterial(0xffffff));
  private readonly timer = setInterval(() => this.pull(), RENEW_MS);
  private readonly send = latest((params: object) => command("PushBody", params));

  constructor(view: View, body: string, at: three.Vector3) {
    this.view = view;
    this.body = body;
    this.toward = at.clone();
    this.point = at.clone().applyMatrix4(view.model.carriers.poseOf(body).invert());
    const facing = view.orbit.camera.getWorldDirection(new three.Vector3());
    this.plane.setFromNormalAndCoplanarPoint(facing, at);
    this.line.frustumCulled = false;
    this.line.renderOrder = 20;
    this.stretch();
    view.scene.add(this.line);
    view.beforeDrawing = () => this.stretch();
  }

  private stretch(): void {
    const held = this.point.clone().applyMatrix4(this.view.model.carriers.poseOf(this.body));
    this.line.geometry.setFromPoints([held, this.toward]);
  }

  private pull(): void {
    this.send({ target: this.body, point: this.point.toArray(), toward: this.toward.toArray() });
  }

  aim(ray: three.Ray): void {
    ray.intersectPlane(this.plane, this.toward);
    this.pull();
  }

  release(): void {
    clearInterval(this.timer);
    this.send({ target: this.body, point: this.point.toArray() });
    this.line.removeFromParent().geometry.dispose();
    this.view.beforeDrawing = null;
  }
}

export function followPointer(view: View, session: Session): void {
  const { canvas, orbit } = view;
  let press: PointerEvent | null = null;
  let last: PointerEvent | null = null; // Null until the press has become a drag.
  let grip: Grip | null = null;

  const gripAt = (event: PointerEvent): Grip | null => {
    const plain = event.button === 0 && !event.altKey && !event.shiftKey;
    const hit = plain && session.state.value?.playing ? view.model.pick(view.rayAt(event)) : null;
    const bodies = new Set(session.prims.value.filter((it) => it.body).map((it) => it.path));
    const body = lineage(hit?.object.name ?? "").find((it) => bodies.has(it));
    return hit && body ? new Grip(view, body, hit.point) : null;
  };

  canvas.addEventListener("pointerdown", (event) => {
    if (press) return;
    press = event;
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (press?.pointerId !== event.pointerId) return;
    if (!last && Math.hypot(event.x - press.x, event.y - press.y) < CLICK_PIXELS) return;
    if (!last) grip = gripAt(press);
    const right = (event.x - (last ?? press).x) / canvas.clientHeight;
    const down = (event.y - (last ?? press).y) / canvas.clientHeight;
    last = event;
    if (grip) grip.aim(view.rayAt(event).ray);
    else if (press.button || press.shiftKey) orbit.pan(right, down);
    else orbit.turn(right, down);
    canvas.style.cursor = grip ? "grabbing" : "move";
    view.redraw();
  });
  canvas.addEventListener("pointerup", (event) => {
    if (!press || last || event.button) return;
    session.selected.set(view.model.pick(view.rayAt(event))?.object.name ?? null);
  });
  canvas.addEventListener("lostpointercapture", () => {
    grip?.release();
    press = last = grip = null;
    canvas.style.cursor = "";
    view.redraw();
  });
  canvas.addEventListener("dblclick", () => session.framed.send(session.selected.value));
  canvas.addEventListener("contextmenu", (event) => event.preventDefault());
  canvas.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      orbit.zoom(event.deltaY * (event.deltaMode ? 0.04 : event.ctrlKey ? 0.01 : 0.0012));
      view.redraw();
    },
    { passive: false },
  );
}
