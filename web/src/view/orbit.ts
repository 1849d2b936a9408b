// A camera that turns about a target, with the stage's own up.
import { MathUtils, Matrix4, PerspectiveCamera, Sphere, Vector3 } from "three/webgpu";
import type { Box3 } from "three/webgpu";

const FIELD_OF_VIEW = 38;

export class Orbit {
  readonly camera = new PerspectiveCamera(FIELD_OF_VIEW);
  readonly target = new Vector3();

  get distance(): number {
    return this.camera.position.distanceTo(this.target);
  }

  private place(back: Vector3, distance: number): void {
    const { camera } = this;
    camera.position.copy(this.target).addScaledVector(back.normalize(), distance);
    camera.lookAt(this.target);
    camera.near = distance / 100;
    camera.far = distance * 1e5;
    camera.updateProjectionMatrix();
    camera.updateMatrixWorld();
  }

  private get back(): Vector3 {
    return this.camera.position.clone().sub(this.target).normalize();
  }

  /** From the front, above and to the right. */
  reset(up: number): void {
    this.camera.up.set(0, 0, 0).setComponent(up, 1);
    this.place(up === 1 ? new Vector3(0.55, 0.5, 1) : new Vector3(0.55, -1, 0.5), 5);
  }

  resize(aspect: number): void {
    this.camera.aspect = aspect;
    this.camera.updateProjectionMatrix();
  }

  /** As near as keeps every corner in view. */
  frame(box: Box3): void {
    if (box.isEmpty()) return;
    const { back, camera } = this;
    camera.fov = FIELD_OF_VIEW;
    const { center, radius } = box.getBoundingSphere(new Sphere());
    const slope = Math.tan(MathUtils.degToRad(camera.fov / 2)) / 1.2;
    const unturn = camera.quaternion.clone().invert();
    let distance = Math.max(1.5 * radius, 1e-4);
    for (let i = 0; i < 8; i++) {
      const [x, y, z] = [1, 2, 4].map((bit) => (i & bit ? box.max : box.min));
      const at = new Vector3(x?.x, y?.y, z?.z).sub(center).applyQuaternion(unturn);
      const aside = Math.max(Math.abs(at.x) / camera.aspect, Math.abs(at.y));
      distance = Math.max(distance, at.z + aside / slope);
    }
    this.target.copy(center);
    this.place(back, distance);
  }

  /** `size` is that of the view at a distance of 1. */
  lookFrom(pose: Matrix4, size: [number, number], subject: Vector3): void {
    const position = new Vector3().setFromMatrixPosition(pose);
    const back = new Vector3().setFromMatrixColumn(pose, 2).normalize();
    const distance = Math.max(position.clone().sub(subject).dot(back), 0.5);
    const height = Math.max(size[1], size[0] / this.camera.aspect);
    this.camera.fov = MathUtils.radToDeg(2 * Math.atan(height / 2));
    this.target.copy(position).addScaledVector(back, -distance);
    this.place(back, distance);
  }

  shift(by: Vector3): void {
    this.target.add(by);
    this.camera.position.add(by);
    this.camera.updateMatrixWorld();
  }

  /** In these three, moves are in heights of the view. */
  turn(right: number, down: number): void {
    const { back, camera } = this;
    const lean = back.angleTo(camera.up);
    const wanted = MathUtils.clamp(lean - 4 * down, 0.01, Math.PI - 0.01);
    back.applyAxisAngle(new Vector3(1, 0, 0).applyQuaternion(camera.quaternion), wanted - lean);
    this.place(back.applyAxisAngle(camera.up, -4 * right), this.distance);
  }

  pan(right: number, down: number): void {
    const { back, distance, camera } = this;
    const height = 2 * distance * Math.tan(MathUtils.degToRad(camera.fov / 2));
    const shift = new Vector3(-right, down, 0).applyQuaternion(camera.quaternion);
    this.target.addScaledVector(shift, height);
    this.place(back, distance);
  }

  zoom(away: number): void {
    this.place(this.back, MathUtils.clamp(this.distance * Math.exp(away), 1e-4, 1e10));
  }
}
