// The 3D view. It draws only when something has changed, and never ahead of the GPU.
import * as three from "three/webgpu";
import type { Frame } from "../api.ts";
import { Cell, latest } from "../cell.ts";
import type { Session } from "../session.ts";
import { clock } from "../wgsl/material.ts";
import { Lights } from "./lights.ts";
import { Model } from "./model.ts";
import { Orbit } from "./orbit.ts";
import { Grid, Overlays } from "./overlays.ts";
import { Feed, poseMatrix } from "./scenery.ts";
import type { Physics, Scenery, Viewpoint } from "./scenery.ts";
import { Wardrobe } from "./wardrobe.ts";

export class View {
  readonly scene = new three.Scene();
  readonly orbit = new Orbit();
  readonly model = new Model();
  readonly canvas: HTMLCanvasElement;
  readonly shown = { colliders: new Cell(false), joints: new Cell(false), grid: new Cell(true) };
  readonly cameras = new Cell<Viewpoint[]>([]);
  readonly summary = new Cell("");
  beforeDrawing: (() => void) | null = null;

  private readonly session: Session;
  private readonly renderer: three.WebGPURenderer;
  private readonly device: GPUDevice | null;
  private readonly wardrobe: Wardrobe;
  private readonly lights = new Lights();
  private readonly overlays = new Overlays();
  private readonly grid = new Grid();
  private readonly feed = new Feed<Scenery>("scene");
  private readonly physicsFeed = new Feed<Physics>("scene/physics");
  private scenery: Scenery | null = null;
  private unused: { dispose(): void }[] = [];
  private reloadMs = 0;
  private poseCount = 0;

  /** Falls back to WebGL 2, and throws where there is neither that nor WebGPU. */
  static async create(session: Session, canvas: HTMLCanvasElement): Promise<View> {
    const renderer = new three.WebGPURenderer({ canvas, antialias: true, alpha: false });
    await renderer.init();
    return new View(session, renderer, canvas);
  }

  private constructor(session: Session, renderer: three.WebGPURenderer, canvas: HTMLCanvasElement) {
    this.session = session;
    this.renderer = renderer;
    this.canvas = canvas;
    this.device = (renderer.backend as { device?: GPUDevice }).device ?? null;
    this.wardrobe = new Wardrobe(this.device);
    renderer.shadowMap.enabled = true;
    this.scene.add(this.lights, this.overlays, this.grid);

    new ResizeObserver(() => this.redraw()).observe(canvas);
    session.recomposed.listen(() => this.reload());
    session.frame.listen((frame) => frame && this.takeFrame(frame));
    session.framed.listen((path) => this.frame(path));
    session.selected.listen((path) => {
      this.model.select(path);
      this.redraw();
    });
    this.shown.grid.listen(() => this.redraw());
    this.shown.colliders.listen(() => this.reloadPhysics());
    this.shown.joints.listen(() => this.reloadPhysics());
    if (session.state.value) this.reload();
  }

  readonly redraw = latest(async () => {
    await new Promise(requestAnimationFrame);
    const { clientWidth: width, clientHeight: height } = this.canvas;
    if (!this.scenery || !width || !height || !this.model.carriers.parent) return;
    const size = this.renderer.getSize(new three.Vector2());
    if (size.x !== width || size.y !== height) {
      this.renderer.setDrawingBufferSize(width, height, Math.min(devicePixelRatio, 2));
      this.orbit.resize(width / height);
    }
    this.grid.visible = this.shown.grid.value;
    this.overlays.colliders.visible = this.shown.colliders.value;
    this.overlays.joints.visible = this.shown.joints.value;
    this.grid.follow(this.orbit);
    this.lights.follow(this.orbit.camera, this.orbit.target);
    this.overlays.follow(this.model.carriers, this.orbit.camera);
    this.beforeDrawing?.();
    this.renderer.render(this.scene, this.orbit.camera);
    // Only now, so that what replaces them has taken over their pipelines.
    for (const it of this.unused.splice(0)) it.dispose();
    await this.device?.queue.onSubmittedWorkDone();
    this.canvas.ariaBusy = "false";
  });

  private readonly reload = latest(async () => {
    const { session, wardrobe, model, orbit } = this;
    const began = performance.now();
    const scenery = await this.feed.fetch();
    wardrobe.begin(scenery);
    const sky = await wardrobe.skyNode(scenery);
    const before = model.carriers;
    const unused = await model.build(this.feed, scenery, wardrobe);
    const subject = model.bounds(null).getBoundingSphere(new three.Sphere());
    const { images, findings } = wardrobe;
    await this.lights.build(
      this.scene,
      scenery,
      { images, findings, sky },
      model.carriers,
      subject,
    );
    this.unused.push(...unused, ...(await wardrobe.end()));

    this.scene.remove(before).add(model.carriers);
    model.carriers.move(session.frame.value?.poses ?? {});
    model.select(session.selected.value);
    if (scenery.up !== this.scenery?.up) {
      orbit.reset(scenery.up);
      orbit.resize(this.canvas.clientWidth / this.canvas.clientHeight || 1);
      this.frame(null);
    }
    this.scenery = scenery;
    this.poseCount = Object.keys(session.frame.value?.poses ?? {}).length;
    this.reloadMs = performance.now() - began;
    this.cameras.set(scenery.cameras);
    const triangles = model.triangles.toLocaleString("en");
    this.summary.set(`${triangles} triangles · ${this.device ? "WebGPU" : "WebGL 2"}`);
    session.shaderFiles.set(scenery.shaders);
    session.shadings.set(wardrobe.shadings);
    session.drawingFindings.set(findings);
    for (const it of wardrobe.shadings) it.drive(session.frame.value?.ports ?? {});
    this.reloadPhysics();
  });

  private readonly reloadPhysics = latest(async () => {
    this.redraw();
    if (!this.shown.colliders.value && !this.shown.joints.value) return;
    this.overlays.build(this.physicsFeed, await this.physicsFeed.fetch());
    this.redraw();
  });

  private takeFrame({ time, revision, poses, ports }: Frame): void {
    const shadings = this.session.shadings.value;
    const ticked = clock.value !== time;
    clock.value = time;
    for (const it of shadings) it.drive(ports);
    if (revision !== this.scenery?.revision) return;
    const alive = shadings.some((it) => it.ports.size || it.program.timed);
    const { carriers } = this.model;
    const driven = (): three.Vector3 =>
      new three.Vector3().setFromMatrixPosition(carriers.poseOf(this.session.driven.value));
    const before = driven();
    if (carriers.move(poses) || alive) this.redraw();
    this.orbit.shift(driven().sub(before));

    // Time samples, and what scripts spawn and remove, change the scene but not its revision.
    const count = Object.keys(poses).length;
    if (count !== this.poseCount || (ticked && this.scenery.animated)) this.reloadSoon();
  }

  // The server tessellates between its ticks, so it is left alone most of the time.
  private readonly reloadSoon = latest(async () => {
    await new Promise((resolve) => setTimeout(resolve, Math.max(4 * this.reloadMs, 30)));
    this.reload();
  });

  private frame(path: string | null): void {
    const box = this.model.bounds(path);
    this.orbit.frame(box.isEmpty() ? this.model.bounds(null) : box);
    this.redraw();
  }

  lookThrough({ path, pose, size }: Viewpoint): void {
    const subject = this.model.bounds(null).getCenter(new three.Vector3());
    this.orbit.lookFrom(
      this.model.carriers.motionOf(path).multiply(poseMatrix(pose)),
      size,
      subject,
    );
    this.redraw();
  }

  /** Through a point of the page; or through the middle of the view. */
  rayAt(point?: { x: number; y: number }): three.Raycaster {
    const { left, top, width, height } = this.canvas.getBoundingClientRect();
    const place = point
      ? new three.Vector2((2 * (point.x - left)) / width - 1, 1 - (2 * (point.y - top)) / height)
      : new three.Vector2();
    const raycaster = new three.Raycaster();
    raycaster.setFromCamera(place, this.orbit.camera);
    return raycaster;
  }

  /** Where to put something new: a little above what is seen there, or else above the grid. */
  dropPoint(point?: { x: number; y: number }): number[] {
    const { camera, target, distance } = this.orbit;
    const raycaster = this.rayAt(point);
    const onGrid = raycaster.ray.intersectPlane(new three.Plane(camera.up), new three.Vector3());
    const at = this.model.pick(raycaster)?.point ?? onGrid ?? target.clone();
    const above = at.addScaledVector(camera.up, Math.min(distance / 8, 1));
    return above.toArray().map((it) => Number(it.toFixed(3)));
  }
}
