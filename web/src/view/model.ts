// The meshes of a scenery. Triangles and materials that an edit leaves alone stay on the GPU.
import * as tsl from "three/tsl";
import * as three from "three/webgpu";
import { isWithin } from "../paths.ts";
import { Carriers } from "./carriers.ts";
import { attributeName } from "./preview.ts";
import { affineMatrix } from "./scenery.ts";
import type { Feed, Figure, Part, Scenery } from "./scenery.ts";
import type { Wardrobe } from "./wardrobe.ts";

type Disposable = { dispose(): void };

const rim = tsl.normalView.dot(tsl.positionViewDirection).abs().oneMinus().pow(3);
const highlight = new three.MeshBasicNodeMaterial({
  color: 0x7ab8ff,
  opacityNode: rim.mul(0.45).add(0.025),
  transparent: true,
  depthWrite: false,
  polygonOffset: true,
  polygonOffsetFactor: -1,
  polygonOffsetUnits: -1,
});

function geometryOf(feed: Feed<Scenery>, figure: Figure, part: Part): three.BufferGeometry {
  const geometry = new three.BufferGeometry();
  const buffer = new three.InterleavedBuffer(
    feed.floats(figure.vertices),
    6 + 4 * figure.primvars.length,
  );
  const add = (name: string, width: number, offset: number): void => {
    geometry.setAttribute(name, new three.InterleavedBufferAttribute(buffer, width, offset));
  };
  add("position", 3, 0);
  add("normal", 3, 3);
  figure.primvars.forEach((name, i) => add(attributeName(name), 4, 6 + 4 * i));
  // From these three.js works out the tangents of a normal map.
  const st = figure.primvars.findIndex((name) => !name.startsWith("display"));
  if (st >= 0) add("uv", 2, 6 + 4 * st);
  for (const [name, span] of Object.entries(part.primvars ?? {})) {
    const values = new three.InstancedBufferAttribute(feed.floats(span), 4);
    geometry.setAttribute(attributeName(name), values);
  }
  geometry.setIndex(new three.BufferAttribute(feed.indices(figure.corners), 1));
  let start = 0;
  figure.groups.forEach((count, coat) => {
    if (count) geometry.addGroup(start, count, coat);
    start += count;
  });
  return geometry;
}

export class Model {
  carriers = new Carriers();
  meshes: three.Mesh[] = [];
  triangles = 0;
  private geometries = new Map<string, three.BufferGeometry>();
  private byKey = new Map<string, three.Mesh>();
  private highlights: three.Mesh[] = [];

  /** Returns what is no longer used. */
  async build(feed: Feed<Scenery>, scenery: Scenery, wardrobe: Wardrobe): Promise<Disposable[]> {
    const materials = await dress(scenery, wardrobe);
    const unused = new Set<Disposable>([...this.geometries.values(), ...this.byKey.values()]);
    const geometries = new Map<string, three.BufferGeometry>();
    const byKey = new Map<string, three.Mesh>();
    this.carriers = new Carriers(scenery.rests);
    this.triangles = 0;
    scenery.parts.forEach((part, i) => {
      const figure = scenery.meshes[part.mesh];
      if (!figure) return;
      const own = Object.keys(part.primvars ?? {}).length ? `${i} ${feed.hash}` : "";
      const shape = JSON.stringify([figure.hash, figure.primvars, figure.groups, own]);
      const geometry =
        geometries.get(shape) ?? this.geometries.get(shape) ?? geometryOf(feed, figure, part);
      geometries.set(shape, geometry);

      const worn = materials[i] ?? [];
      const instances = part.instances ? `${i} ${feed.hash}` : "";
      const key = JSON.stringify([part.path, geometry.id, worn.map((it) => it.uuid), instances]);
      const mesh = this.byKey.get(key) ?? meshOf(feed, part, geometry, worn);
      byKey.set(key, mesh);
      unused.delete(geometry);
      unused.delete(mesh);
      mesh.castShadow = part.shadows && worn.some((it) => it.depthWrite);
      this.carriers.carry(part.path, mesh, affineMatrix(part.matrix));
      this.triangles += (figure.corners[1] / 3) * (part.instances ? part.instances[1] / 16 : 1);
    });
    this.geometries = geometries;
    this.byKey = byKey;
    this.meshes = [...byKey.values()];
    return [...unused];
  }

  select(path: string | null): void {
    for (const it of this.highlights) {
      it.removeFromParent();
      it.dispose();
    }
    this.highlights = this.within(path ?? "none").map((mesh) => {
      const copy = mesh.clone(false);
      copy.material = highlight;
      copy.castShadow = false;
      mesh.parent?.add(copy);
      return copy;
    });
  }

  private within(path: string): three.Mesh[] {
    return this.meshes.filter((it) => isWithin(it.name, path));
  }

  /** Of a prim; or of what is worth looking at, which leaves out a wide ground or a far planet. */
  bounds(path: string | null): three.Box3 {
    this.carriers.updateMatrixWorld(true);
    const boxes = this.within(path ?? "").map((mesh) => {
      const box = new three.Box3().setFromObject(mesh);
      const size = box.min.distanceTo(box.max);
      return { box, size, moves: !!this.carriers.carrierOf(mesh.name) };
    });
    const join = (some: typeof boxes): three.Box3 =>
      some.reduce((all, it) => all.union(it.box), new three.Box3());
    if (path) return join(boxes);
    const sizes = boxes.map((it) => it.size).sort((a, b) => a - b);
    const usual = sizes[Math.floor((sizes.length - 1) * 0.75)] ?? 0;
    const moving = boxes.filter((it) => it.moves);
    const core = join(moving.length ? moving : boxes.filter((it) => it.size <= 20 * usual));
    const reach = core.min.distanceTo(core.max);
    const near = core.clone().expandByScalar(reach / 2);
    return join(boxes.filter((it) => near.containsBox(it.box))).union(core);
  }

  pick(raycaster: three.Raycaster): three.Intersection | undefined {
    this.carriers.updateMatrixWorld(true);
    return raycaster.intersectObjects(this.meshes, false)[0];
  }
}

/** The materials of each part. */
async function dress(scenery: Scenery, wardrobe: Wardrobe): Promise<three.Material[][]> {
  const orders = new Map<string, { coat: number; hasSt: boolean; wearers: string[] }>();
  const keys = scenery.parts.map((part) =>
    part.coats.map((coat) => {
      const hasSt = !!scenery.meshes[part.mesh]?.primvars.includes("st");
      const key = `${coat} ${Number(hasSt)}`;
      const order = orders.get(key) ?? { coat, hasSt, wearers: [] };
      order.wearers.push(part.path);
      orders.set(key, order);
      return key;
    }),
  );
  const made = new Map<string, three.Material>();
  await Promise.all(
    [...orders].map(async ([key, { coat, hasSt, wearers }]) => {
      const given = scenery.coats[coat];
      if (given) made.set(key, await wardrobe.material(given, hasSt, wearers));
    }),
  );
  return keys.map((some) => some.flatMap((key) => made.get(key) ?? []));
}

function meshOf(
  feed: Feed<Scenery>,
  part: Part,
  geometry: three.BufferGeometry,
  worn: three.Material[],
): three.Mesh {
  const material = worn.length > 1 ? worn : worn[0];
  let mesh: three.Mesh = new three.Mesh(geometry, material);
  if (part.instances) {
    const many = new three.InstancedMesh(geometry, material, part.instances[1] / 16);
    many.instanceMatrix.set(feed.floats(part.instances));
    mesh = many;
  }
  mesh.name = part.path;
  mesh.receiveShadow = true;
  return mesh;
}
