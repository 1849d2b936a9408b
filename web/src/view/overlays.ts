// Lines over the picture: colliders, joints and the grid. The colours are those of `render --show`.
import * as tsl from "three/tsl";
import * as three from "three/webgpu";
import type { Carriers } from "./carriers.ts";
import type { Orbit } from "./orbit.ts";
import { poseMatrix } from "./scenery.ts";
import type { Collider, Feed, Joint, Physics } from "./scenery.ts";

const { Vector3 } = three;
type Points = three.Vector3[];

export function lineMaterial(color: number, opacity = 1): three.LineBasicNodeMaterial {
  return new three.LineBasicNodeMaterial({ color, opacity, transparent: true, depthTest: false });
}

const MATERIALS = {
  moving: lineMaterial(0x2ee65c, 0.8),
  still: lineMaterial(0x3d8eff, 0.7),
  trigger: lineMaterial(0x00d2d2, 0.8),
  joint: lineMaterial(0xffc800),
};

const axis = (number: number): three.Vector3 => new Vector3().setComponent(number % 3, 1);

/** As pairs of ends, like every list of points here. */
function arc(about: number, radius: number, from = 0, to = 2 * Math.PI): Points {
  return Array.from({ length: 96 }, (_, i) => {
    const angle = from + ((to - from) * Math.ceil(i / 2)) / 48;
    return axis(about + 1)
      .applyAxisAngle(axis(about), angle)
      .multiplyScalar(radius);
  });
}

function outline({ form, half: [x, y, z] }: Collider): Points {
  const raised = (points: Points, by: number): Points => points.map((it) => it.setZ(it.z + by));
  const sides = (top: number): Points =>
    [0, 1, 2, 3].flatMap((i) => {
      const out = axis(0).applyAxisAngle(axis(2), (i * Math.PI) / 2);
      return [out.clone().multiplyScalar(x).setZ(-z), out.multiplyScalar(top).setZ(z)];
    });
  const tube = (): Points => [...raised(arc(2, x), z), ...raised(arc(2, x), -z), ...sides(x)];
  const cap = (sign: number): Points => {
    const halves = [
      ...arc(0, x, 0, sign * Math.PI),
      ...arc(1, sign * x, -Math.PI / 2, Math.PI / 2),
    ];
    return raised(halves, sign * z);
  };
  if (form === "cylinder") return tube();
  if (form === "capsule") return [...tube(), ...cap(1), ...cap(-1)];
  if (form === "cone") return [...raised(arc(2, x), -z), ...sides(0)];
  const unit =
    form === "sphere"
      ? [0, 1, 2].flatMap((about) => arc(about, 1))
      : Array.from({ length: 24 }, (_, i) =>
          axis(i >> 3)
            .multiplyScalar(i & 1 ? 1 : -1)
            .addScaledVector(axis((i >> 3) + 1), i & 2 ? 1 : -1)
            .addScaledVector(axis((i >> 3) + 2), i & 4 ? 1 : -1),
        );
  return unit.map((it) => it.multiply(new Vector3(x, y, form === "plane" ? 0 : z)));
}

function colliderLines(feed: Feed<Physics>, collider: Collider): three.BufferGeometry[] {
  if (collider.form !== "mesh")
    return [new three.BufferGeometry().setFromPoints(outline(collider))];
  return collider.meshes.map(({ points, corners }) => {
    const mesh = new three.BufferGeometry();
    mesh.setAttribute("position", new three.BufferAttribute(feed.floats(points), 3));
    mesh.setIndex(new three.BufferAttribute(feed.indices(corners), 1));
    return new three.EdgesGeometry(mesh, 8);
  });
}

// On the first body, a turn is its axis and an arc over its range, and a slide a line over its
// range. The second body carries a cross, and a spoke for each turn. Sizes follow the view.
function jointLines({ freedoms }: Joint): { points: Points; side: 0 | 1; sized: boolean }[] {
  const span = (about: number, low: number, high: number): Points =>
    [low, high].map((end) => axis(about).multiplyScalar(end));
  const cross = [0, 1, 2].flatMap((about) => span(about, -0.2, 0.2));
  return [
    { points: cross, side: 1, sized: true },
    ...freedoms.flatMap(({ axis: about, turns, low, high }): ReturnType<typeof jointLines> => {
      const limited = low !== null && high !== null;
      const line = span(about, -1.6, 1.6);
      if (!turns)
        return [{ points: limited ? span(about, low, high) : line, side: 0, sized: !limited }];
      const range = limited ? arc(about, 1, low, high) : arc(about, 1);
      return [
        { points: [...line, ...range], side: 0, sized: true },
        { points: span(about + 1, 0, 1.3), side: 1, sized: true },
      ];
    }),
  ];
}

interface Mark {
  lines: three.LineSegments;
  body: string | null;
  pose: three.Matrix4;
  sized: boolean;
}

export class Overlays extends three.Group {
  readonly colliders = new three.Group();
  readonly joints = new three.Group();
  private marks: Mark[] = [];

  constructor() {
    super();
    this.add(this.colliders, this.joints);
  }

  build(feed: Feed<Physics>, physics: Physics): void {
    for (const { lines } of this.marks) {
      lines.removeFromParent().geometry.dispose();
      lines.dispose();
    }
    this.marks = [];
    const mark = (group: three.Group, it: Mark): void => {
      it.lines.matrixAutoUpdate = false;
      it.lines.renderOrder = 10;
      group.add(it.lines);
      this.marks.push(it);
    };
    for (const it of physics.colliders) {
      for (const geometry of colliderLines(feed, it)) {
        const lines = new three.LineSegments(geometry, MATERIALS[it.role]);
        mark(this.colliders, { lines, body: it.body, pose: poseMatrix(it.pose), sized: false });
      }
    }
    for (const it of physics.joints) {
      for (const { points, side, sized } of jointLines(it)) {
        const geometry = new three.BufferGeometry().setFromPoints(points);
        const lines = new three.LineSegments(geometry, MATERIALS.joint);
        mark(this.joints, {
          lines,
          body: it.bodies[side],
          pose: poseMatrix(it.frames[side]),
          sized,
        });
      }
    }
  }

  follow(carriers: Carriers, camera: three.Camera): void {
    const at = new Vector3();
    for (const { lines, body, pose, sized } of this.marks) {
      if (!lines.parent?.visible) continue;
      lines.matrix.multiplyMatrices(carriers.poseOf(body), pose);
      const size = at.setFromMatrixPosition(lines.matrix).distanceTo(camera.position) / 50;
      if (sized) lines.matrix.scale(at.setScalar(size));
      lines.matrixWorldNeedsUpdate = true;
    }
  }
}

/** A grid at height zero, behind all else, whose spacing follows the view. */
export class Grid extends three.Mesh {
  private readonly spacing = tsl.uniform(1);
  private readonly zUp = tsl.uniform(0);

  constructor() {
    super(new three.PlaneGeometry(2, 2));
    const place = tsl.mix(tsl.positionWorld.xz, tsl.positionWorld.xy, this.zUp);
    const lines = (spacing: three.Node<"float">): three.Node<"float"> => {
      const cell = place.div(spacing);
      const pixels = cell.add(0.5).fract().sub(0.5).abs().div(cell.fwidth());
      const sparse = cell.fwidth().length().mul(3).oneMinus().saturate();
      return pixels.x.min(pixels.y).oneMinus().saturate().mul(sparse);
    };
    const fade = tsl.positionLocal.length().oneMinus().saturate().pow(2);
    this.material = new three.MeshBasicNodeMaterial({
      color: 0x9fb0cc,
      opacityNode: lines(this.spacing)
        .mul(0.07)
        .max(lines(this.spacing.mul(10)).mul(0.2))
        .mul(fade),
      // Blended, but not as what is transparent: so it is drawn first, and shapes cover it.
      blending: three.CustomBlending,
      blendSrcAlpha: three.OneFactor,
      depthWrite: false,
    });
    this.renderOrder = -1;
  }

  follow({ camera: { up }, target, distance }: Orbit): void {
    this.spacing.value = 10 ** Math.round(Math.log10(distance / 20));
    this.zUp.value = up.z;
    this.quaternion.setFromUnitVectors(axis(2), up);
    this.position.copy(target).addScaledVector(up, -target.dot(up));
    this.scale.setScalar(3 * distance);
  }
}
