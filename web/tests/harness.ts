// A copy of tests/serve/twin, served on loopback, and a page of Chromium that shows it.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { inflateSync } from "node:zlib";
import { chromium } from "playwright-core";
import type { Browser, Locator, Page } from "playwright-core";

const PROGRAM = resolve(import.meta.dirname, "../..", process.env.SIMSTAGE ?? "build/simstage");
const PATIENCE_MS = 30_000;

export function launch(): Promise<Browser> {
  const names = [
    process.env.CHROMIUM ?? [],
    "chromium",
    "chromium-browser",
    "google-chrome",
  ].flat();
  const folders = (process.env.PATH ?? "").split(delimiter);
  const executablePath = names
    .flatMap((name) => folders.map((it) => resolve(it, name)))
    .find(existsSync);
  assert.ok(executablePath, "install Chromium, or name it in CHROMIUM");
  // WebGPU on the processor. Without Vulkan, a headless canvas shows nothing of it.
  const args = [
    "--enable-unsafe-webgpu",
    "--use-webgpu-adapter=swiftshader",
    "--enable-features=Vulkan",
    "--use-vulkan=swiftshader",
    "--use-angle=swiftshader",
    "--disable-quic",
  ];
  return chromium.launch({ executablePath, args });
}

/** Tries a check until it passes. */
export async function eventually(check: () => Promise<void>): Promise<void> {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      await check();
      return;
    } catch (error) {
      if (!(error instanceof assert.AssertionError) || Date.now() > deadline) throw error;
      await setTimeout(50);
    }
  }
}

export class Twin {
  readonly folder = mkdtempSync(join(tmpdir(), "simstage-"));
  address = "";
  private server: ChildProcess | undefined;

  constructor() {
    cpSync(join(import.meta.dirname, "twin"), this.folder, { recursive: true });
  }

  /** After the first time, on the same port. */
  async start(): Promise<void> {
    const port = this.address ? new URL(this.address).port : "0";
    const options = ["serve", this.folder, "--port", port, "--paused", "--json"];
    const server = spawn(PROGRAM, options, { stdio: ["ignore", "pipe", "ignore"] });
    this.server = server;
    const lines = createInterface(server.stdout);
    const [line] = (await Promise.race([once(lines, "line"), once(lines, "close")])) as [string?];
    const { address } = JSON.parse(line ?? "{}") as { address?: string };
    assert.ok(address, `the server did not start: ${line ?? ""}`);
    this.address = address;
  }

  async kill(): Promise<void> {
    if (this.server?.kill("SIGKILL")) await once(this.server, "exit");
  }

  async remove(): Promise<void> {
    await this.kill();
    rmSync(this.folder, { recursive: true });
  }

  read(file: string): string {
    return readFileSync(join(this.folder, file), "utf8");
  }

  write(file: string, text: string): void {
    writeFileSync(join(this.folder, file), text);
  }
}

export class Workbench {
  readonly page: Page;
  /** Uncaught errors, dialogs, the GPU's complaints, and requests to anywhere else. */
  readonly mishaps: string[] = [];

  private constructor(page: Page) {
    this.page = page;
  }

  static async open(browser: Browser, twin: Twin, webgpu: boolean): Promise<Workbench> {
    const page = await browser.newPage({ viewport: { width: 900, height: 560 } });
    const bench = new Workbench(page);
    page.setDefaultTimeout(PATIENCE_MS);
    page.on("pageerror", (error) => bench.mishaps.push(error.message));
    page.on("dialog", (dialog) => bench.mishaps.push(dialog.message()));
    page.on(
      "console",
      (it) =>
        /THREE.*(Error|failed)|Content.Security/.test(it.text()) && bench.mishaps.push(it.text()),
    );
    page.on("request", (it) => it.url().startsWith(twin.address) || bench.mishaps.push(it.url()));
    if (!webgpu) await page.addInitScript("delete Navigator.prototype.gpu");
    await page.goto(twin.address);
    await page.locator("canvas[aria-busy=false]").waitFor();
    return bench;
  }

  named(role: Parameters<Page["getByRole"]>[0], name: string): Locator {
    return this.page.getByRole(role, { name, exact: true });
  }

  async select(name: string): Promise<void> {
    await this.named("tab", "Stage").click();
    await this.named("treeitem", name).click();
    await this.named("heading", name).waitFor();
  }

  /** The place in the page of a point of the view, which runs from 0 to 1. */
  async point(x: number, y: number): Promise<[number, number]> {
    const box = await this.named("img", "The scene").boundingBox();
    assert.ok(box);
    return [Math.round(box.x + x * box.width), Math.round(box.y + y * box.height)];
  }

  /** The sRGB bytes on the screen. No filter of PNG changes an image's first pixel. */
  async colour(across = 0.5, down = 0.5): Promise<number[]> {
    const [x, y] = await this.point(across, down);
    const png = await this.page.screenshot({ clip: { x, y, width: 1, height: 1 } });
    const data: Buffer[] = [];
    for (let at = 8; at < png.length; at += 12 + png.readUInt32BE(at)) {
      const chunk = png.subarray(at + 8, at + 8 + png.readUInt32BE(at));
      if (png.toString("latin1", at + 4, at + 8) === "IDAT") data.push(chunk);
    }
    return [...inflateSync(Buffer.concat(data)).subarray(1, 4)];
  }

  /** Waits for a linear colour, to within rounding. */
  async shows(linear: number[], across?: number, down?: number): Promise<void> {
    const wanted = linear.map((it) => 255 * Math.max(1.055 * it ** (1 / 2.4) - 0.055, 0));
    await eventually(async () => {
      const seen = await this.colour(across, down);
      const close = seen.every((it, i) => Math.abs(it - (wanted[i] ?? NaN)) <= 2);
      assert.ok(close, `${seen.join()} is not ${wanted.map(Math.round).join()}`);
    });
  }

  /** Waits for a colour in which one channel is far above the others. */
  async showsMostly(channel: number): Promise<void> {
    await eventually(async () => {
      const seen = await this.colour();
      const [strong = 0] = seen.splice(channel, 1);
      assert.ok(
        strong > 100 && Math.max(...seen) < 0.6 * strong,
        `${strong} against ${seen.join()}`,
      );
    });
  }
}
