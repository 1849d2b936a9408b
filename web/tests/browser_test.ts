// The workbench as a person uses it. Software rendering is slow to start, so tests share pages.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import type { TestContext } from "node:test";
import { eventually, launch, Twin, Workbench } from "./harness.ts";

const browser = await launch();
after(() => browser.close());

async function open(context: TestContext, webgpu: boolean): Promise<[Workbench, Twin]> {
  const twin = new Twin();
  context.after(() => twin.remove());
  await twin.start();
  const bench = await Workbench.open(browser, twin, webgpu);
  context.after(() => bench.page.close());
  return [bench, twin];
}

test("editing, in a browser without WebGPU", async (context) => {
  const [bench, twin] = await open(context, false);
  const { page } = bench;
  const radius = bench.named("textbox", "radius value");
  const radiusIs = (value: string): Promise<void> =>
    eventually(async () => assert.equal(await radius.inputValue(), value));

  await context.test("a WGSL material falls back to displayColor, with a finding", async () => {
    await bench.showsMostly(0);
    await page.getByText("this browser offers no WebGPU").first().waitFor();
  });

  await context.test("a click picks, and a value leads to its line", async () => {
    await page.mouse.click(...(await bench.point(0.5, 0.5)));
    await page
      .locator(".field", { has: radius })
      .getByRole("button", { name: "scene.usda:" })
      .click();
    await page.locator(".line.sought", { hasText: "double radius = 0.5" }).waitFor();
  });

  await context.test("one drag of a slider is one step of undo", async () => {
    const box = await bench.named("slider", "radius").boundingBox();
    assert.ok(box);
    await page.mouse.move(box.x + box.width / 2, box.y + box.height / 2);
    await page.mouse.down();
    await page.mouse.move(box.x + box.width + 20, box.y + box.height / 2, { steps: 4 });
    await page.mouse.up();
    await radiusIs("0.9");
    await page.locator(".inspector[aria-busy=false]").waitFor();
    await bench.named("button", "Undo").click();
    await radiusIs("0.5");
    await bench.named("button", "Redo").click();
    await radiusIs("0.9");
  });

  await context.test("a variant changes the picture", async () => {
    await bench.named("combobox", "finish").selectOption("green");
    await bench.showsMostly(1);
  });

  await context.test("a program is attached, and its errors are shown at their line", async () => {
    await bench.named("button", "Attach program…").click();
    await page.getByLabel("Or inline source").fill('fn on_tick(me) { output("level", 3.0); }');
    await bench.named("button", "Add an output").click();
    await page.getByLabel("Name of the output").fill("level");
    await bench.named("button", "Attach").click();
    await page.getByText("/World/Ball/Program (inline)").waitFor();

    const source = bench.named("textbox", "Source text");
    await source.fill("fn on_tick(me) {\n  let = 1;\n}");
    await bench.named("button", "Apply").click();
    assert.equal(await page.locator(".line.error .gutter").textContent(), "2");
    await source.fill("fn on_tick(me) {\n  let list = [];\n  list[4];\n}");
    await bench.named("button", "Apply").click();
    await bench.named("button", "Discard").waitFor({ state: "hidden" });
    await bench.named("button", "Step").click();
    assert.equal(await page.locator(".line.error .gutter").textContent(), "3");
    await source.fill('fn on_tick(me) {\n  output("level", 7.5);\n}');
    await source.press("Control+Enter");
    await bench.named("button", "Discard").waitFor({ state: "hidden" });
  });

  await context.test("its port is plotted", async () => {
    await bench.named("button", "Plot outputs:level").click();
    await bench.named("button", "Step").click();
    await page.locator("figure output", { hasText: "7.5" }).waitFor();
  });

  await context.test("two assets are spawned, and one is undone", async () => {
    await bench.named("tab", "Catalog").click();
    const crates = page.getByRole("treeitem", { name: /crate/i, includeHidden: true });
    await bench.named("button", "Spawn Crate").click();
    await page.getByRole("heading", { name: /crate/i }).waitFor();
    await bench.named("button", "Spawn Crate").dragTo(bench.named("img", "The scene"));
    await bench.named("tab", "Stage").click();
    await eventually(async () => assert.equal(await crates.count(), 2));
    await page.keyboard.press("Control+z");
    await eventually(async () => assert.equal(await crates.count(), 1));
  });

  await context.test("the edits outlast the server, and reach the file when saved", async () => {
    await twin.kill();
    await page.getByText("Trying again").waitFor();
    await twin.start();
    await page.getByText("Trying again").waitFor({ state: "hidden" });
    await page.reload();
    await bench.select("Ball");
    await radiusIs("0.9");
    assert.equal(await bench.named("combobox", "finish").inputValue(), "green");
    assert.equal(await page.getByRole("treeitem", { name: /crate/i }).count(), 1);
    await page.getByRole("tab", { name: "Programs" }).click();
    await bench.named("button", "inline source").click();
    await page.locator(".line", { hasText: "7.5" }).waitFor();

    assert.match(twin.read("scene.usda"), /radius = 0\.5/);
    await bench.named("button", "Save").click();
    await page.getByText("Saved", { exact: true }).waitFor();
    assert.match(twin.read("scene.usda"), /# The view opens on this[^]*radius = 0\.9/);
  });

  await context.test("markup stays text", async () => {
    // USD allows no markup in a prim's name, so the reply is changed on its way.
    const markup = "<img src=x onerror=alert(1)>";
    await page.route("**/api/commands", async (route) => {
      const response = await route.fetch();
      const body = (await response.text()).replace(/("name": ?"Marked)/, `$1${markup}`);
      await route.fulfill({ response, body });
    });
    await page.keyboard.press("Control+z");
    await page.getByRole("treeitem").getByText(`Marked${markup}`).click();
    await page.getByText(`${markup} in a doc`).waitFor();
    await page.getByText("<img src=x>", { exact: true }).waitFor();
    assert.equal(await bench.named("textbox", "note").inputValue(), `${markup} in a value`);
    await bench.named("tab", "Catalog").click();
    await page.getByText(`${markup} in a catalog`).waitFor();
    await page.locator(".heading .link").click();
    await page.locator(".line", { hasText: `${markup} in a doc` }).waitFor();
    assert.equal(await page.locator("img").count(), 1, "only the logo");
    await page.unrouteAll({ behavior: "ignoreErrors" });
  });

  await context.test("the arrow keys drive a vehicle", async () => {
    await bench.named("button", "Spawn Rover").click();
    const throttle = bench.named("textbox", "Port inputs:throttle");
    await throttle.waitFor();
    await page.keyboard.down("ArrowDown");
    await eventually(async () => assert.equal(await throttle.inputValue(), "-1"));
    await page.keyboard.up("ArrowDown");
    await eventually(async () => assert.equal(await throttle.inputValue(), "0"));
    await bench.named("button", "Let go").click();
  });

  assert.deepEqual(bench.mishaps, []);
});

test("a conflict with the file", async (context) => {
  const [bench, twin] = await open(context, false);
  const radius = bench.named("textbox", "radius value");
  const banner = bench.page.locator(".banner");
  const edit = async (mine: string, before: string, theirs: string): Promise<void> => {
    await radius.fill(mine);
    await radius.press("Enter");
    await bench.page.getByText("Saved", { exact: true }).waitFor({ state: "hidden" });
    const text = twin.read("scene.usda").replace(`radius = ${before}`, `radius = ${theirs}`);
    twin.write("scene.usda", `${text}# with ${theirs}\n`);
    await banner.getByText(`/World/Ball.radius (${mine} here, ${theirs} in the file)`).waitFor();
  };
  await bench.select("Ball");

  await edit("0.7", "0.5", "0.6");
  await bench.named("button", "Keep mine").click();
  await banner.waitFor({ state: "hidden" });
  assert.match(twin.read("scene.usda"), /radius = 0\.7[^]*# with 0\.6/);

  await edit("0.8", "0.7", "0.4");
  await bench.named("button", "Take the file's").click();
  await banner.waitFor({ state: "hidden" });
  await eventually(async () => assert.equal(await radius.inputValue(), "0.4"));
  await bench.named("button", "Undo").click();
  await eventually(async () => assert.equal(await radius.inputValue(), "0.8"));
  assert.deepEqual(bench.mishaps, []);
});

test("WGSL, through WebGPU", async (context) => {
  const [bench, twin] = await open(context, true);
  const { page } = bench;
  await page.keyboard.press("g");

  await context.test("displayColor, an input and a default make the colour on screen", async () => {
    await bench.shows([0.8, 0.5, 0.25]);
  });

  await context.test("a sky is drawn the right way up", async () => {
    await bench.shows([0, 0, 1], 0.03, 0.7);
    const [x, y] = await bench.point(0.03, 0.7);
    await page.mouse.move(x, y);
    await page.mouse.down();
    await page.mouse.move(x, y - 60);
    await page.mouse.up();
    await bench.shows([1, 0, 0], 0.97, 0.03);
  });

  await context.test("an annotation is a slider", async () => {
    await bench.select("Ball");
    await bench.named("slider", "Green").fill("0.1");
    await page.keyboard.press("Escape");
    await bench.shows([0.8, 0.1, 0.25]);
  });

  const module = twin.read("tint.wgsl");
  await context.test("a saved module is drawn at once", async () => {
    twin.write("tint.wgsl", module.replace("red, green, blue", "blue, green, red"));
    await bench.shows([0.25, 0.1, 0.8]);
  });

  await context.test("one that does not compile is refused at its line", async () => {
    twin.write("tint.wgsl", module.replace("1.0", "opaque"));
    await bench.named("button", "tint.wgsl:4").click();
    await page.locator(".line.warning", { hasText: "unresolved value 'opaque'" }).waitFor();
    await bench.showsMostly(0);
  });

  await context.test("a layer saved over edits is taken on request, with its texture", async () => {
    const scene = twin.read("scene.usda").replace("greenLevel = 0.5", "greenLevel = 0.6");
    twin.write("scene.usda", scene.replace("= </World/Flat>", "= </World/Textured>"));
    await bench.named("button", "Take the file's").click();
    await page.keyboard.press("Escape");
    await bench.showsMostly(1);
  });

  await context.test("dragging a body pushes it", async () => {
    await bench.select("Ball");
    await bench.named("button", "Play").click();
    await bench.named("button", "Pause").waitFor();
    await page.mouse.move(...(await bench.point(0.5, 0.5)));
    await page.mouse.down();
    await page.mouse.move(...(await bench.point(0.9, 0.5)));
    const across = page.getByLabel("Port outputs:position_x");
    await eventually(async () => assert.ok(Number(await across.textContent()) > 0.2));
    await page.mouse.up();
  });

  assert.deepEqual(bench.mishaps, []);
});
