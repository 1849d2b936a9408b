// UsdPreviewSurface as a three.js material.
import * as tsl from "three/tsl";
import * as three from "three/webgpu";
import { tileGrid } from "./images.ts";
import type { Coat, Input, Lookup } from "./scenery.ts";

export type Textures = Map<Lookup, three.Texture | null>;

/** A primvar's name may be anything, and an attribute's must be an identifier. */
export const attributeName = (primvar: string): string =>
  `primvar_${primvar.replace(/[^a-zA-Z0-9]/g, (it) => `_${it.charCodeAt(0)}`)}`;

export const primvarNode = (primvar: string): three.Node<"vec4"> =>
  tsl.attribute(attributeName(primvar), "vec4");

// As uniforms, so that materials that differ only in their numbers share a pipeline.
const four = (numbers: number[]): three.Node<"vec4"> => tsl.uniform(new three.Vector4(...numbers));

function sample(
  lookup: Lookup,
  texture: three.Texture,
  at: three.Node<"vec2">,
): three.Node<"vec4"> {
  const along = (row: number[]): three.Node<"float"> => four(row).xyz.dot(tsl.vec3(at, 1));
  const st = tsl.vec2(along(lookup.st[0]), along(lookup.st[1]));
  const place = lookup.tiles ? st.div(tsl.vec2(...tileGrid(lookup.tiles))) : st;
  let texel: three.Node<"vec4"> = tsl.texture(texture, tsl.vec2(place.x, place.y.oneMinus()));
  [place.x, place.y].forEach((coordinate, axis) => {
    if (lookup.wraps[axis] !== "black") return;
    texel = texel.mul(tsl.step(coordinate.sub(0.5).abs(), 0.5001));
  });
  return texel.mul(four(lookup.scale)).add(four(lookup.bias));
}

/** `st` stands in for any primvar, as on a sky. */
export function inputNode(
  { value, primvar, lookup }: Input,
  textures: Textures,
  st?: three.Node<"vec2">,
): three.Node<"vec3"> {
  const given = primvar ? primvarNode(primvar) : four(value);
  if (!lookup) return given.xyz;
  const texture = textures.get(lookup);
  const texel = texture ? sample(lookup, texture, st ?? given.xy) : four(lookup.fallback);
  const channel = [texel.r, texel.g, texel.b, texel.a][lookup.channel];
  return channel ? tsl.vec3(channel) : texel.rgb;
}

const varies = (input: Input): boolean => !!(input.primvar ?? input.lookup);
const departs = (input: Input, from: number): boolean => varies(input) || input.value[0] !== from;

export function previewMaterial(coat: Coat, textures: Textures): three.NodeMaterial {
  const { inputs } = coat;
  const node = (input: Input): three.Node<"vec3"> => inputNode(input, textures);
  const physical =
    coat.specularWorkflow || departs(inputs.clearcoat, 0) || departs(inputs.ior, 1.5);
  const material = physical
    ? new three.MeshPhysicalNodeMaterial()
    : new three.MeshStandardNodeMaterial();

  // Plain numbers go in the material's own properties, which need no new shader.
  material.color.fromArray(inputs.diffuse.value);
  material.emissive.fromArray(inputs.emissive.value);
  material.roughness = inputs.roughness.value[0];
  material.metalness = coat.specularWorkflow ? 0 : inputs.metallic.value[0];
  material.opacity = inputs.opacity.value[0];
  material.alphaTest = inputs.opacityThreshold.value[0];
  if (varies(inputs.diffuse)) material.colorNode = node(inputs.diffuse);
  if (varies(inputs.emissive)) material.emissiveNode = node(inputs.emissive);
  if (varies(inputs.roughness)) material.roughnessNode = node(inputs.roughness).x;
  if (varies(inputs.opacity)) material.opacityNode = node(inputs.opacity).x;
  if (varies(inputs.metallic) && !coat.specularWorkflow) {
    material.metalnessNode = node(inputs.metallic).x;
  }
  if (departs(inputs.occlusion, 1)) material.aoNode = node(inputs.occlusion).x;
  if (inputs.normal.lookup && inputs.normal.primvar) {
    material.normalNode = tsl.normalMap(node(inputs.normal).mul(0.5).add(0.5));
  }
  if (departs(inputs.displacement, 0)) {
    material.positionNode = tsl.positionLocal.add(tsl.normalLocal.mul(node(inputs.displacement).x));
  }
  if (material instanceof three.MeshPhysicalNodeMaterial) {
    material.iorNode = node(inputs.ior).x;
    if (departs(inputs.clearcoat, 0)) {
      material.clearcoatNode = node(inputs.clearcoat).x;
      material.clearcoatRoughnessNode = node(inputs.clearcoatRoughness).x;
    }
    if (coat.specularWorkflow) {
      // three.js multiplies this by the reflectance that the ior gives, which for 3 is a quarter.
      material.iorNode = tsl.float(3);
      material.specularColor.fromArray(inputs.specular.value.map((it) => 4 * it));
    }
  }
  return material;
}

/** What a prim decides, whatever shades it. */
export function setBlending(material: three.Material, coat: Coat): void {
  const { opacity, opacityThreshold } = coat.inputs;
  material.side = coat.doubleSided ? three.DoubleSide : three.FrontSide;
  material.transparent = coat.additive || (departs(opacity, 1) && opacityThreshold.value[0] <= 0);
  material.depthWrite = !coat.additive && (varies(opacity) || !material.transparent);
  if (coat.additive) material.blending = three.AdditiveBlending;
}
