// The replies of /api/scene and /api/scene/physics: JSON, and the arrays that it points into.
import { Matrix4, Quaternion, Vector3 } from "three/webgpu";
import { address, request } from "../api.ts";
import type { Finding, Pose, Vector } from "../api.ts";

export type Span = [offset: number, count: number];
type Four = [number, number, number, number];
export type Wrap = "repeat" | "mirror" | "clamp" | "black";
export type Space = "auto" | "raw" | "srgb";

export interface ImageFile {
  stage: number;
  prim: string;
  attribute: string;
  tile: number;
  version: string;
}

export interface Lookup {
  image: ImageFile | null;
  tiles: Record<string, ImageFile | null> | null;
  st: [Vector, Vector];
  wraps: [Wrap, Wrap];
  space: Space;
  scale: Four;
  bias: Four;
  fallback: Four;
  channel: number;
}

export interface Input {
  value: Vector;
  primvar?: string;
  lookup?: Lookup;
}

export interface Shader {
  path: string;
  file: string;
  line: number;
  source?: string;
  problem?: string;
  inputs: Record<string, { value: number[]; prim: string; attribute: string; type: string }>;
  ports: Record<string, string>;
  displayColor?: Vector;
}

export interface Coat {
  inputs: Record<
    | "diffuse"
    | "emissive"
    | "specular"
    | "normal"
    | "metallic"
    | "roughness"
    | "clearcoat"
    | "clearcoatRoughness"
    | "opacity"
    | "opacityThreshold"
    | "ior"
    | "occlusion"
    | "displacement",
    Input
  >;
  specularWorkflow: boolean;
  doubleSided: boolean;
  additive: boolean;
  shader: Shader | null;
}

export interface Figure {
  hash: string;
  primvars: string[];
  groups: number[];
  vertices: Span;
  corners: Span;
}

export interface Part {
  path: string;
  mesh: number;
  coats: number[];
  shadows: boolean;
  matrix: number[];
  instances?: Span;
  primvars?: Record<string, Span>;
}

export interface Lamp {
  path: string;
  kind: "distant" | "dome" | "sphere" | "rect" | "disk" | "cylinder";
  matrix: number[];
  radiance: Vector;
  cone: number;
  softness: number;
  shadows: boolean;
  image: ImageFile | null;
}

export interface Viewpoint {
  path: string;
  pose: Pose;
  size: [number, number];
}

export interface Scenery {
  revision: number;
  up: 1 | 2;
  animated: boolean;
  meshes: Figure[];
  coats: Coat[];
  parts: Part[];
  lights: Lamp[];
  cameras: Viewpoint[];
  rests: Record<string, Pose>;
  sky: Coat | null;
  shaders: Record<string, string>;
  findings: Finding[];
}

export interface Collider {
  path: string;
  body: string | null;
  role: "moving" | "still" | "trigger";
  form: "box" | "sphere" | "capsule" | "cylinder" | "cone" | "plane" | "mesh";
  pose: Pose;
  half: Vector;
  meshes: { points: Span; corners: Span }[];
}

export interface Joint {
  path: string;
  bodies: [string | null, string | null];
  frames: [Pose, Pose];
  freedoms: { axis: number; turns: boolean; low: number | null; high: number | null }[];
}

export interface Physics {
  colliders: Collider[];
  joints: Joint[];
}

/** One route, whose arrays are sent again only when they have changed. */
export class Feed<Reply> {
  private readonly route: string;
  hash = "";
  private arrays = new ArrayBuffer(0);

  constructor(route: string) {
    this.route = route;
  }

  async fetch(): Promise<Reply> {
    const bytes = await (await request(address(this.route, { arrays: this.hash }))).arrayBuffer();
    const length = new DataView(bytes).getUint32(0, true);
    const text = new TextDecoder().decode(new Uint8Array(bytes, 4, length));
    const reply = JSON.parse(text) as Reply & { arrays: string };
    if (reply.arrays !== this.hash) this.arrays = bytes.slice(4 + length);
    this.hash = reply.arrays;
    return reply;
  }

  floats([offset, count]: Span): Float32Array {
    return new Float32Array(this.arrays.slice(offset, offset + 4 * count));
  }

  indices([offset, count]: Span): Uint32Array {
    return new Uint32Array(this.arrays.slice(offset, offset + 4 * count));
  }
}

export function affineMatrix(numbers: number[]): Matrix4 {
  const column = (i: number): number[] => [...numbers.slice(3 * i, 3 * i + 3), Number(i === 3)];
  return new Matrix4().fromArray([0, 1, 2, 3].flatMap(column));
}

const position = new Vector3();
const turn = new Quaternion();
const unscaled = new Vector3(1, 1, 1);

export function poseMatrix(pose: Pose, into = new Matrix4()): Matrix4 {
  return into.compose(position.fromArray(pose), turn.fromArray(pose, 3), unscaled);
}
