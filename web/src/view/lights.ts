// Lights and the background. Stages disagree on intensities by factors of thousands, so their
// lights are metered; a stage with no sun and no dome also gets a studio's.
import * as tsl from "three/tsl";
import * as three from "three/webgpu";
import type { Finding } from "../api.ts";
import type { Carriers } from "./carriers.ts";
import type { Images } from "./images.ts";
import { affineMatrix } from "./scenery.ts";
import type { Lamp, Scenery } from "./scenery.ts";

const KEY_IRRADIANCE = 2.3;
const MOST_LAMPS = 16;

/** Toward the sun, or the studio's key light. */
export const sunDirection = tsl.uniform(new three.Vector3(0, 1, 0));

/** Where a pixel of the background looks. */
export const viewRay: three.Node<"vec3"> = tsl.normalWorldGeometry;

/** The place in a panorama that has +y at the top and +z in the middle. */
export function latLong(direction: three.Node<"vec3">): three.Node<"vec2"> {
  const s = tsl.atan(direction.x, direction.z).div(-2 * Math.PI);
  return tsl.vec2(s, direction.y.clamp(-1, 1).asin().div(Math.PI)).add(0.5);
}

interface Probe {
  getUV(): three.Node<"vec3">;
  getTextureLevel(): three.Node<"float">;
}

/** three.js asks an environment for its light from a direction, blurred by a roughness. */
function environment(
  light: (direction: three.Node<"vec3">, roughness: three.Node<"float">) => three.Node<"vec3">,
): three.Node<"vec3"> {
  return tsl.Fn((builder: three.NodeBuilder) => {
    const probe = builder.context as Probe;
    return light(probe.getUV(), probe.getTextureLevel());
  })();
}

const brightest = (lamp: Lamp): number => Math.max(...lamp.radiance);

/** The area that a lamp shows, which takes its radiance to an intensity. */
function areaOf(lamp: Lamp): number {
  const { x, y } = new three.Vector3().setFromMatrixScale(affineMatrix(lamp.matrix));
  return Math.abs(x * y) * (lamp.kind === "rect" || lamp.kind === "cylinder" ? 4 : Math.PI);
}

export class Lights extends three.Group {
  private readonly sun = new three.DirectionalLight();
  private readonly zenith = tsl.uniform(new three.Vector3(0, 1, 0));
  private readonly fill = tsl.uniform(new three.Vector3());
  private readonly domeTint = tsl.uniform(new three.Vector3());
  private readonly intoDome = tsl.uniform(new three.Matrix3());
  private readonly studio: three.Node<"vec3">;
  private readonly backdrop: three.Node<"vec3">;
  private dome: { texture: three.Texture; light: three.Node<"vec3">; view: three.Node } | null =
    null;
  private lamps = new Map<string, three.PointLight | three.SpotLight>();
  private stageSun: three.Vector3 | null = null;

  constructor() {
    super();
    this.sun.castShadow = true;
    this.sun.shadow.mapSize.setScalar(2048);
    this.sun.shadow.radius = 2;
    this.add(this.sun, this.sun.target);
    // A horizon and a glow round the key light give a mirror something to show.
    this.studio = environment((direction, roughness) => {
      const blur = roughness.mul(0.9).add(0.03);
      const sky = tsl.smoothstep(blur.negate(), blur, direction.dot(this.zenith));
      const glow = tsl.smoothstep(blur.mul(-1.5).add(0.7), 1, direction.dot(sunDirection));
      return this.fill.mul(sky.mul(0.5).add(glow.mul(roughness.oneMinus())).add(0.55));
    });
    const height = tsl.smoothstep(-0.5, 0.4, viewRay.dot(this.zenith));
    this.backdrop = tsl.mix(tsl.vec3(0.013, 0.015, 0.02), tsl.vec3(0.05, 0.06, 0.082), height);
  }

  /** `subject` is where the light is metered. */
  async build(
    scene: three.Scene,
    scenery: Scenery,
    given: { images: Images; findings: Finding[]; sky: three.Node | null },
    carriers: Carriers,
    subject: three.Sphere,
  ): Promise<void> {
    const byStrength = scenery.lights.toSorted((a, b) => brightest(b) - brightest(a));
    const sun = byStrength.find((it) => it.kind === "distant");
    const dome = byStrength.find((it) => it.kind === "dome");
    const local = byStrength.filter((it) => it.kind !== "distant" && it.kind !== "dome");
    const atSubject = (lamp: Lamp): number => {
      const at = new three.Vector3().fromArray(lamp.matrix, 9);
      const distance = Math.max(at.distanceTo(subject.center), subject.radius, 1e-3);
      return (brightest(lamp) * areaOf(lamp)) / distance ** 2;
    };
    const broad = (sun ? brightest(sun) : 0) + (dome ? Math.PI * brightest(dome) : 0);
    const gain = broad ? 3 / broad : 1.5 / Math.max(1e-9, ...local.map(atSubject));

    this.zenith.value.set(0, 0, 0).setComponent(scenery.up, 1);
    this.stageSun = sun ? new three.Vector3().fromArray(sun.matrix, 6).normalize() : null;
    this.sun.color.fromArray(sun?.radiance ?? [1, 0.97, 0.93]);
    this.sun.intensity = sun ? gain : dome ? 0.4 : KEY_IRRADIANCE;
    this.sun.shadow.intensity = sun && !sun.shadows ? 0 : 1;
    this.domeTint.value.fromArray(dome?.radiance ?? [0, 0, 0]).multiplyScalar(gain);
    this.fill.value.set(0.93, 0.97, 1.06).multiplyScalar(sun ? 0.14 : dome ? 0 : 0.4);
    this.fill.value.add(this.domeTint.value);
    this.placeLamps(local.slice(0, MOST_LAMPS), gain, carriers);

    const image = dome?.image ?? null;
    const texture = await given.images.texture(
      { image, tiles: null, wraps: ["repeat", "clamp"], space: "auto" },
      given.findings,
    );
    if (dome) this.intoDome.value.setFromMatrix4(affineMatrix(dome.matrix)).invert();
    if (texture !== this.dome?.texture) this.dome = texture && this.domeOf(texture);
    scene.environmentNode = this.dome?.light ?? this.studio;
    scene.backgroundNode = given.sky ?? this.dome?.view ?? this.backdrop;
  }

  // The image's mipmaps stand in for its blurred forms.
  private domeOf(texture: three.Texture): NonNullable<Lights["dome"]> {
    const look = (
      direction: three.Node<"vec3">,
      level: three.Node<"float">,
    ): three.Node<"vec3"> => {
      const st = latLong(this.intoDome.mul(direction).normalize());
      const texel = tsl.texture(texture, tsl.vec2(st.x, st.y.oneMinus())).level(level);
      return texel.rgb.mul(this.domeTint);
    };
    const coarsest = Math.max(0, Math.log2(texture.width / 8));
    const light = environment((direction, rough) => look(direction, rough.sqrt().mul(coarsest)));
    return { texture, light, view: look(viewRay, tsl.float(0)) };
  }

  // A light that is kept needs no new shaders.
  private placeLamps(lamps: Lamp[], gain: number, carriers: Carriers): void {
    const known = this.lamps;
    this.lamps = new Map();
    for (const lamp of lamps) {
      const aimed = lamp.cone < Math.PI / 2 || lamp.kind === "rect" || lamp.kind === "disk";
      const key = `${Number(aimed)}${lamp.path}`;
      const light = known.get(key) ?? (aimed ? new three.SpotLight() : new three.PointLight());
      light.color.fromArray(lamp.radiance);
      light.intensity = gain * areaOf(lamp);
      if (light instanceof three.SpotLight) {
        light.angle = Math.min(lamp.cone, Math.PI / 2);
        light.penumbra = lamp.cone < Math.PI / 2 ? Math.max(lamp.softness, 0.1) : 1;
        light.add(light.target);
        light.target.position.set(0, 0, -1);
      }
      this.lamps.set(key, light);
      carriers.carry(lamp.path, light, affineMatrix(lamp.matrix));
    }
  }

  /** Shadows cover what the camera looks at, and the studio's key light follows it. */
  follow(camera: three.Camera, target: three.Vector3): void {
    const left = new three.Vector3(-1, 0, 0).applyQuaternion(camera.quaternion);
    const back = new three.Vector3().crossVectors(this.zenith.value, left);
    const key = back
      .multiplyScalar(0.35)
      .addScaledVector(left, 0.6)
      .addScaledVector(this.zenith.value, 0.85);
    sunDirection.value.copy(this.stageSun ?? key.normalize());

    const reach = 1.3 * camera.position.distanceTo(target);
    this.sun.target.position.copy(target);
    this.sun.position.copy(target).addScaledVector(sunDirection.value, 4 * reach);
    const { shadow } = this.sun;
    Object.assign(shadow.camera, { left: -reach, right: reach, top: reach, bottom: -reach });
    Object.assign(shadow.camera, { near: 0, far: 8 * reach });
    shadow.camera.updateProjectionMatrix();
    shadow.normalBias = reach / 400;
  }
}
