// A WGSL program as a three.js material or sky, with its fields filled.
import * as tsl from "three/tsl";
import { MeshBasicNodeMaterial, MeshStandardNodeMaterial, Vector4 } from "three/webgpu";
import type { Node, NodeMaterial, UniformNode } from "three/webgpu";
import type { Finding } from "../api.ts";
import { sunDirection } from "../view/lights.ts";
import type { Shader } from "../view/scenery.ts";
import { snakeCase } from "./annotations.ts";
import { shaderFinding } from "./compiler.ts";
import type { Program } from "./compiler.ts";
import type { Field } from "./link.ts";

/** The scene's time, in seconds. */
export const clock = tsl.uniform(0);

const SUN_TAN_RADIUS = 0.00465;

/** A shader as one prim wears it. */
export class Shading {
  readonly wearers = new Set<string>();
  /** The port that drives each field that has one. */
  readonly ports = new Map<string, string>();
  readonly program: Program;
  shader: Shader;
  private readonly entry: (...values: Node[]) => Node;
  private readonly values = new Map<string, UniformNode<"vec4", Vector4>>();

  constructor(program: Program, shader: Shader) {
    this.program = program;
    this.entry = tsl.wgslFn(program.entry, [tsl.wgsl(program.declarations)]);
    this.shader = shader;
    for (const { name } of program.fields) this.values.set(name, tsl.uniform(new Vector4()));
  }

  inputFor(field: string): Shader["inputs"][string] | undefined {
    return Object.entries(this.shader.inputs).find(([name]) => snakeCase(name) === field)?.[1];
  }

  /** An input; or else the engine's value, the shader's default, or zero. */
  valueOf({ name, width }: Field): number[] {
    const note = this.program.annotations.fields.get(name);
    const input = this.inputFor(name)?.value;
    const engine = new Map([
      ["display_color", this.shader.displayColor],
      ["sun_tan_radius", [SUN_TAN_RADIUS]],
    ]);
    const given =
      (input?.length ? input : undefined) ??
      (note?.engine ? engine.get(name) : undefined) ??
      note?.fallback;
    return Array.from({ length: width }, (_, i) =>
      given ? (given[given.length === 1 ? 0 : i] ?? Number(i === 3)) : 0,
    );
  }

  fill(shader: Shader, findings: Finding[]): void {
    this.shader = shader;
    this.ports.clear();
    for (const [name, port] of Object.entries(shader.ports)) {
      if (this.values.has(snakeCase(name))) this.ports.set(snakeCase(name), port);
    }
    for (const field of this.program.fields) {
      this.values.get(field.name)?.value.fromArray([...this.valueOf(field), 0, 0, 0]);
    }
    this.report(findings);
  }

  private report(findings: Finding[]): void {
    const { shader } = this;
    const { file, annotations, vertexEntry } = this.program;
    const misfit = (line: number, message: string): void => {
      findings.push(shaderFinding("input", shader, line ? { file, line } : shader, message));
    };
    for (const [name, { value }] of Object.entries(shader.inputs)) {
      if (!this.values.has(snakeCase(name))) misfit(0, `inputs:${name} fills no field`);
      else if (!value.length) misfit(0, `inputs:${name} is not one to four numbers`);
    }
    for (const [name, { line, engine }] of annotations.fields) {
      if (!this.values.has(name)) misfit(line, `there is no field ${name}`);
      else if (engine && !/^(display_color|sun_dir|sun_dir_world|sun_tan_radius)$/.test(name)) {
        misfit(line, `the engine has no value for ${name}`);
      }
    }
    for (const line of annotations.faults) misfit(line, "this annotation cannot be read");
    if (vertexEntry) {
      findings.push(shaderFinding("vertex", shader, vertexEntry, "the @vertex entry is not run"));
    }
  }

  drive(ports: Record<string, number | null>): void {
    for (const [field, port] of this.ports) {
      const value = ports[port];
      if (typeof value === "number") this.values.get(field)?.value.setScalar(value);
    }
  }

  private fieldNodes(): Node[] {
    const local = tsl.modelWorldMatrixInverse.mul(tsl.vec4(sunDirection, 0)).xyz.normalize();
    return [...this.values].map(([name, value]) => {
      const engine = this.program.annotations.fields.get(name)?.engine && !this.inputFor(name);
      if (engine && name === "sun_dir_world") return tsl.vec4(sunDirection, 0);
      return engine && name === "sun_dir" ? tsl.vec4(local, 0) : value;
    });
  }

  private run(world: Node, normal: Node, uv: Node, light: Node): (column: number) => Node<"vec4"> {
    const result = this.entry(
      tsl.vec4(tsl.screenCoordinate, tsl.depth, 1),
      world,
      normal,
      uv,
      tsl.frontFacing,
      tsl.modelWorldMatrix,
      tsl.cameraWorldMatrix,
      tsl.cameraViewMatrix,
      tsl.cameraProjectionMatrix,
      tsl.screenSize,
      clock,
      light,
      ...this.fieldNodes(),
    ) as Node<"mat4">;
    const columns = result.toVar();
    return (column) => columns.mul(tsl.vec4(new Vector4(0, 0, 0, 0).setComponent(column, 1)));
  }

  material(uv: Node): NodeMaterial {
    const run = (light: Node): ((column: number) => Node<"vec4">) =>
      this.run(tsl.positionWorld, tsl.normalWorldGeometry, uv, light);
    const first = run(tsl.vec3(0));
    if (!this.program.lit) return new MeshBasicNodeMaterial({ fragmentNode: first(3) });
    return new MeshStandardNodeMaterial({
      colorNode: first(0).rgb,
      normalNode: tsl.cameraViewMatrix.mul(tsl.vec4(first(1).xyz, 0)).xyz.normalize(),
      roughnessNode: first(1).w,
      emissiveNode: first(2).rgb,
      metalnessNode: first(2).w,
      outputNode: run(tsl.output.rgb)(3),
    });
  }

  /** `direction` is that of the view's ray. */
  sky(direction: Node<"vec3">, uv: Node): Node<"vec3"> {
    const world = tsl.cameraPosition.add(direction.mul(1000));
    return this.run(world, direction.negate(), uv, tsl.vec3(0))(3).rgb;
  }
}
