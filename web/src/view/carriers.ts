// How bodies and wheels have moved from where the stage has them, and what follows them.
import { Group, Matrix4 } from "three/webgpu";
import type { Object3D } from "three/webgpu";
import type { Pose } from "../api.ts";
import { lineage, parentOf } from "../paths.ts";
import { poseMatrix } from "./scenery.ts";

interface Carrier {
  group: Group;
  rest: Matrix4;
  unrest: Matrix4;
}

export class Carriers extends Group {
  private readonly carriers = new Map<string, Carrier>();
  private readonly still = new Group();

  constructor(rests: Record<string, Pose> = {}) {
    super();
    this.add(this.still);
    for (const [path, pose] of Object.entries(rests).sort(([a], [b]) => a.length - b.length)) {
      const group = new Group();
      group.matrixAutoUpdate = false;
      const rest = poseMatrix(pose);
      this.carriers.set(path, { group, rest, unrest: rest.clone().invert() });
      this.add(group);
    }
  }

  /** The nearest body or wheel at or above a prim. */
  carrierOf(path: string): string | undefined {
    return lineage(path).find((it) => this.carriers.has(it));
  }

  /** `matrix` is where the stage has the object, in the world. */
  carry(path: string, object: Object3D, matrix: Matrix4): void {
    object.matrixAutoUpdate = false;
    object.matrix.copy(matrix);
    (this.carriers.get(this.carrierOf(path) ?? "")?.group ?? this.still).add(object);
  }

  /** From where the stage has a prim to where it is now. */
  motionOf(path: string): Matrix4 {
    return this.carriers.get(this.carrierOf(path) ?? "")?.group.matrix.clone() ?? new Matrix4();
  }

  poseOf(body: string | null): Matrix4 {
    const carrier = this.carriers.get(body ?? "");
    return carrier ? carrier.group.matrix.clone().multiply(carrier.rest) : new Matrix4();
  }

  /** Returns whether anything has moved. */
  move(poses: Record<string, Pose>): boolean {
    let moved = false;
    const motion = new Matrix4();
    for (const [path, { group, unrest }] of this.carriers) {
      const pose = poses[path];
      if (pose) poseMatrix(pose, motion).multiply(unrest);
      else motion.copy(this.motionOf(parentOf(path)));
      const { elements } = group.matrix;
      if (motion.elements.every((it, i) => Math.abs(it - (elements[i] ?? 0)) < 1e-6)) continue;
      group.matrix.copy(motion);
      group.matrixWorldNeedsUpdate = moved = true;
    }
    return moved;
  }
}
