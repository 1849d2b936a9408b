// The linker and the annotations, with no browser.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { readAnnotations, snakeCase } from "../src/wgsl/annotations.ts";
import { link } from "../src/wgsl/link.ts";
import type { Linked } from "../src/wgsl/link.ts";
import { Refusal } from "../src/wgsl/module.ts";

const builtIn = readFileSync(new URL("../src/wgsl/modules.wgsl", import.meta.url), "utf8");
const entry = (colour: string): string =>
  `@fragment\nfn fragment() -> @location(0) vec4f { return vec4(${colour}); }\n`;
const linked = (text: string, others = {}): Linked =>
  link("/a/main.wgsl", { "/a/main.wgsl": text, ...others }, builtIn);

test("imports nest, take aliases, and keep modules' names apart", () => {
  const { declarations, spots } = linked(
    `#import lib::{\n  one::{level as first},\n  two,\n}\n${entry("first() + two::level()")}`,
    {
      "/a/one.wgsl":
        "#define_import_path lib::one\nfn level() -> f32 { return 1.5; }\nfn idle() {}",
      "/far/two.wgsl": "#define_import_path lib::two\nfn level() -> f32 { return 9.5; }",
      "/a/two.wgsl": "#define_import_path lib::two\n\nfn level() -> f32 { return 2.5; }",
    },
  );
  const nameOf = (value: string): string =>
    new RegExp(String.raw`fn (\w+)\(\) -> f32 { return ${value}`).exec(declarations)?.[1] ?? "";
  assert.notEqual(nameOf("1.5"), nameOf("2.5"));
  assert.ok(declarations.includes(`vec4(${nameOf("1.5")}() + ${nameOf("2.5")}())`));
  assert.doesNotMatch(declarations, /idle|9\.5/);
  const at = declarations.split("\n").findIndex((line) => line.includes("2.5"));
  assert.deepEqual(spots[at], { file: "/a/two.wgsl", line: 3 });
});

test("conditions, comments, a BOM and CRLF change nothing else", () => {
  const plain = `const K = 2.0;\n${entry("K")}`;
  const dressed =
    "\uFEFF/* a /* nested */ } */\n#ifdef ABSENT\nconst K = 1.0;\n#else\nconst K = 2.0; // {\n#endif\n" +
    entry("K");
  assert.equal(linked(dressed.replaceAll("\n", "\r\n")).declarations, linked(plain).declarations);
});

test("a member may share its name with a declaration", () => {
  const { declarations, fields } = linked(
    "struct M { gain: f32, tint: vec3<f32>, @size(16) count: vec2u }\n" +
      "@group(#{MATERIAL_BIND_GROUP}) @binding(0) var<uniform> m: M;\n" +
      `fn gain() -> f32 { return m.gain; }\n${entry("gain()")}`,
  );
  assert.match(declarations, /{ gain: f32/);
  assert.match(declarations, /_m\.gain/);
  assert.deepEqual(
    fields.map((it) => Object.values(it).join()),
    ["gain,f32,1", "tint,f32,3", "count,u32,2"],
  );
});

test("what cannot be linked is refused at its line", () => {
  const cases: [string, number, RegExp][] = [
    ["// @fragment\nfn shade() {}", 1, /no @fragment entry/],
    [`\n#import bevy_pbr::shadows\n${entry("1.0")}`, 2, /import bevy_pbr::shadows is not/],
    [`#import simstage::nothing\n${entry("1.0")}`, 1, /import simstage::nothing is not/],
    [`#import "other.wgsl"\n${entry("1.0")}`, 1, /must name a module/],
    [`#import loop::a\n${entry("a")}`, 2, /import loop::a is not/],
    [entry("simstage::nothing"), 2, /simstage::nothing is not/],
    [`@group(2) @binding(1) var map: texture_2d<f32>;\n${entry("map")}`, 1, /map needs a binding/],
    [`\n\n#ifdef A\n${entry("1.0")}`, 3, /no #endif/],
    [`${entry("1.0")}fn open() {`, 3, /brace/],
    [entry("#{N}"), 2, /not defined/],
  ];
  const loop = { "/a/loop.wgsl": "#define_import_path loop\n#import loop::a" };
  for (const [text, line, cause] of cases) {
    assert.throws(
      () => linked(text, loop),
      (error) => error instanceof Refusal && error.spot.line === line && cause.test(error.message),
      text,
    );
  }
});

test("a shader cut short anywhere is refused", () => {
  const folder = new URL("../../examples/shaders/", import.meta.url);
  const [pad = "", noise] = ["pad", "noise"].map((it) =>
    readFileSync(new URL(`${it}.wgsl`, folder), "utf8"),
  );
  assert.ok(linked(pad, { "/a/noise.wgsl": noise }).lit);
  for (let length = 0; length < pad.trimEnd().length; length += 3) {
    assert.throws(() => linked(pad.slice(0, length), { "/a/noise.wgsl": noise }), Refusal);
  }
});

test("annotations give ranges, labels and defaults", () => {
  const { fields, faults } = readAnnotations(
    '//!@ui n int -2 8 "A count"\r\n//!@default n 3\n//!@ui c color\n//!@default c 1, .5,0\n' +
      "//!@engine e\n//!@ui bad 3 1\n//!@default bad x\n//!@what n\n",
  );
  const count = { label: "A count", range: [-2, 8], whole: true, colour: false, fallback: [3] };
  assert.deepEqual(fields.get("n"), { line: 1, ...count });
  assert.deepEqual(fields.get("c")?.fallback, [1, 0.5, 0]);
  assert.ok(fields.get("c")?.colour && fields.get("e")?.engine);
  assert.deepEqual(faults, [6, 7, 8]);
  assert.equal(snakeCase("rimColor2"), "rim_color2");
});
