// Makes the materials of a scenery, and keeps those that the next one has too.
import * as tsl from "three/tsl";
import type { Material, Node } from "three/webgpu";
import type { Finding } from "../api.ts";
import { Compiler } from "../wgsl/compiler.ts";
import { Shading } from "../wgsl/material.ts";
import { Images } from "./images.ts";
import { latLong, viewRay } from "./lights.ts";
import { inputNode, previewMaterial, primvarNode, setBlending } from "./preview.ts";
import type { Textures } from "./preview.ts";
import type { Coat, Scenery } from "./scenery.ts";

interface Outfit<T> {
  made: T;
  shading: Shading | undefined;
}

export class Wardrobe {
  readonly images = new Images();
  findings: Finding[] = [];
  private readonly compiler: Compiler;
  private materials = new Map<string, Outfit<Material>>();
  private spare = new Map<string, Outfit<Material>>();
  private sky: (Outfit<Node<"vec3">> & { key: string }) | undefined;

  constructor(device: GPUDevice | null) {
    this.compiler = new Compiler(device);
  }

  begin(scenery: Scenery): void {
    this.compiler.setFiles(scenery.shaders);
    this.findings = [...scenery.findings];
    this.spare = new Map([...this.spare, ...this.materials]);
    this.materials = new Map();
    for (const { shading } of this.spare.values()) shading?.wearers.clear();
  }

  /** Returns what is no longer used. */
  async end(): Promise<{ dispose(): void }[]> {
    const unused = [...this.spare].filter(([key]) => !this.materials.has(key));
    this.spare.clear();
    return [...unused.map(([, it]) => it.made), ...(await this.images.sweep())];
  }

  get shadings(): Shading[] {
    return [...this.materials.values(), this.sky].flatMap((it) => it?.shading ?? []);
  }

  private async prepare(coat: Coat): Promise<{ key: string; textures: Textures; fresh?: Shading }> {
    const { shader } = coat;
    const program = shader && (await this.compiler.programFor(shader, this.findings));
    if (shader && program) {
      // Its inputs are uniforms, so they are no part of the key.
      const { path, ports, displayColor } = shader;
      const { declarations, entry, annotations } = program;
      const key = JSON.stringify([
        [path, ports, displayColor, Object.keys(shader.inputs).filter((it) => /^sun/.test(it))],
        [coat.inputs.opacity, coat.doubleSided, coat.additive],
        [declarations, entry, [...annotations.fields], annotations.faults],
      ]);
      return { key, textures: new Map(), fresh: new Shading(program, shader) };
    }
    if (shader?.displayColor && !shader.inputs.display_color && !coat.inputs.diffuse.primvar) {
      coat.inputs.diffuse = { value: shader.displayColor };
    }
    const lookups = Object.values(coat.inputs).flatMap((it) => it.lookup ?? []);
    const loading = lookups.map(
      async (it) => [it, await this.images.texture(it, this.findings)] as const,
    );
    return { key: JSON.stringify(coat), textures: new Map(await Promise.all(loading)) };
  }

  async material(coat: Coat, hasSt: boolean, wearers: string[]): Promise<Material> {
    const { key: shared, textures, fresh } = await this.prepare(coat);
    const key = fresh && hasSt ? `st ${shared}` : shared;
    let outfit = this.materials.get(key) ?? this.spare.get(key);
    if (!outfit) {
      const made =
        fresh?.material(hasSt ? primvarNode("st").xy : tsl.vec2(0)) ??
        previewMaterial(coat, textures);
      setBlending(made, coat);
      outfit = { made, shading: fresh };
    }
    this.materials.set(key, outfit);
    if (coat.shader) outfit.shading?.fill(coat.shader, this.findings);
    for (const path of wearers) outfit.shading?.wearers.add(path);
    return outfit.made;
  }

  async skyNode({ sky: coat, up }: Scenery): Promise<Node<"vec3"> | null> {
    if (!coat) {
      this.sky = undefined;
      return null;
    }
    const { key, textures, fresh } = await this.prepare(coat);
    if (this.sky?.key !== key) {
      const st = latLong(up === 1 ? viewRay : tsl.vec3(viewRay.x, viewRay.z, viewRay.y.negate()));
      const { diffuse, emissive } = coat.inputs;
      const made =
        fresh?.sky(viewRay, st) ??
        inputNode(diffuse, textures, st).add(inputNode(emissive, textures, st));
      this.sky = { key, made, shading: fresh };
    }
    if (coat.shader) this.sky.shading?.fill(coat.shader, this.findings);
    return this.sky.made;
  }
}
