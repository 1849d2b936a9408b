// Fetches and decodes the images of materials and domes, and keeps those that are in use.
import { HDRLoader } from "three/addons/loaders/HDRLoader.js";
import { TGALoader } from "three/addons/loaders/TGALoader.js";
import * as three from "three/webgpu";
import { address, request } from "../api.ts";
import type { Finding } from "../api.ts";
import { reason } from "../cell.ts";
import type { ImageFile, Lookup, Space, Wrap } from "./scenery.ts";

const LARGEST_SIDE = 8192;
const WRAPPINGS = {
  repeat: three.RepeatWrapping,
  mirror: three.MirroredRepeatWrapping,
  clamp: three.ClampToEdgeWrapping,
  black: three.ClampToEdgeWrapping,
};
const AS_STORED: ImageBitmapOptions = { premultiplyAlpha: "none", colorSpaceConversion: "none" };

interface Decoded {
  texture: three.Texture;
  /** What "auto" means for it: 8-bit colour is sRGB. */
  srgb: boolean;
}

async function fitted(source: ImageBitmapSource): Promise<ImageBitmap> {
  const bitmap = await createImageBitmap(source, AS_STORED);
  const scale = LARGEST_SIDE / Math.max(bitmap.width, bitmap.height);
  if (scale >= 1) return bitmap;
  const resizeWidth = Math.ceil(bitmap.width * scale);
  const resizeHeight = Math.ceil(bitmap.height * scale);
  return createImageBitmap(bitmap, { ...AS_STORED, resizeWidth, resizeHeight });
}

// Rows stay from the top, as in the file; whoever samples one turns t over.
async function decode(file: ImageFile): Promise<Decoded> {
  const buffer = await (await request(address("scene/image", { ...file }))).arrayBuffer();
  const bytes = new Uint8Array(buffer);
  const isPng = bytes[0] === 0x89;
  if (isPng || bytes[0] === 0xff) {
    const texture = new three.Texture(await fitted(new Blob([buffer])));
    return { texture, srgb: !isPng || ((bytes[24] ?? 0) <= 8 && ((bytes[25] ?? 0) & 2) !== 0) };
  }
  if (bytes[0] === 0x23 && bytes[1] === 0x3f) {
    const { data, width, height } = new HDRLoader().parse(buffer);
    const type = three.HalfFloatType;
    return { texture: new three.DataTexture(data, width, height, undefined, type), srgb: false };
  }
  const { data, width, height } = new TGALoader().parse(buffer);
  const pixels = new ImageData(Uint8ClampedArray.from(data as Uint8Array), width ?? 0, height);
  return { texture: new three.Texture(await fitted(pixels)), srgb: bytes[16] !== 8 };
}

export function tileGrid(tiles: NonNullable<Lookup["tiles"]>): [columns: number, rows: number] {
  const numbers = Object.keys(tiles).map(Number);
  return [Math.max(...numbers.map((it) => it % 10)) + 1, Math.floor(Math.max(...numbers) / 10) + 1];
}

/** UDIM tiles side by side, as they lie in st. */
async function decodeTiles(tiles: NonNullable<Lookup["tiles"]>): Promise<Decoded> {
  const [columns, rows] = tileGrid(tiles);
  const images = await Promise.all(
    Object.entries(tiles).flatMap(([number, file]) =>
      file ? [decode(file).then((it) => ({ ...it, number: Number(number) }))] : [],
    ),
  );
  const widest = Math.max(1, ...images.map((it) => it.texture.width));
  const side = Math.min(widest, Math.floor(LARGEST_SIDE / Math.max(columns, rows)));
  const canvas = new OffscreenCanvas(columns * side, rows * side);
  for (const { texture, number } of images) {
    const [x, y] = [(number % 10) * side, (rows - 1 - Math.floor(number / 10)) * side];
    canvas.getContext("2d")?.drawImage(texture.image as ImageBitmap, x, y, side, side);
  }
  return { texture: new three.Texture(await fitted(canvas)), srgb: images.some((it) => it.srgb) };
}

export class Images {
  private textures = new Map<string, Promise<three.Texture>>();
  private readonly wanted = new Set<string>();

  /** Null where there is no image, or after adding a finding. */
  async texture(
    { image, tiles, wraps, space }: Pick<Lookup, "image" | "tiles" | "wraps" | "space">,
    findings: Finding[],
  ): Promise<three.Texture | null> {
    const files = tiles ? Object.values(tiles) : [image];
    const first = files.find((it) => it);
    if (!first) return null;
    const key = JSON.stringify([files.map((it) => it?.version), wraps, space]);
    const pending =
      this.textures.get(key) ??
      (tiles ? decodeTiles(tiles) : decode(first)).then((it) => prepare(it, wraps, space));
    this.textures.set(key, pending);
    this.wanted.add(key);
    return pending.catch((error: unknown) => {
      findings.push({
        rule: "geometry/image",
        severity: "warning",
        path: `${first.prim}.${first.attribute}`,
        file: "",
        line: 0,
        message: `the image cannot be read: ${reason(error)}`,
        hint: "Name a whole PNG, JPEG, TGA or Radiance HDR file.",
      });
      return null;
    });
  }

  /** Forgets and returns those that have not been asked for since the last call. */
  async sweep(): Promise<three.Texture[]> {
    const unused = [...this.textures].filter(([key]) => !this.wanted.has(key));
    for (const [key] of unused) this.textures.delete(key);
    this.wanted.clear();
    const settled = await Promise.allSettled(unused.map(([, texture]) => texture));
    return settled.flatMap((it) => (it.status === "fulfilled" ? [it.value] : []));
  }
}

function prepare({ texture, srgb }: Decoded, wraps: [Wrap, Wrap], space: Space): three.Texture {
  const encoded =
    texture.type !== three.HalfFloatType && (space === "auto" ? srgb : space === "srgb");
  texture.colorSpace = encoded ? three.SRGBColorSpace : three.NoColorSpace;
  texture.wrapS = WRAPPINGS[wraps[0]];
  texture.wrapT = WRAPPINGS[wraps[1]];
  texture.magFilter = three.LinearFilter;
  texture.minFilter = three.LinearMipmapLinearFilter;
  texture.generateMipmaps = true;
  texture.anisotropy = 8;
  texture.flipY = false;
  texture.needsUpdate = true;
  return texture;
}
