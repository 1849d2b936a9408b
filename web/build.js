// Bundles the page, and writes its files, gzipped, as the rows of a C table.
import { writeFileSync } from "node:fs";
import { basename, extname } from "node:path";
import { argv } from "node:process";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";

const types = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".svg": "image/svg+xml",
};

const { outputFiles } = await build({
  entryPoints: ["src/index.html", "src/icon.svg", "src/main.ts", "src/style.css"],
  loader: { ".html": "copy", ".svg": "copy", ".wgsl": "text" },
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  outdir: "workbench",
  write: false,
});

const rows = outputFiles.map(({ path, contents }) => {
  const name = basename(path);
  const bytes = gzipSync(contents, { level: 9 });
  const route = name === "index.html" ? "/" : `/workbench/${name}`;
  const text = bytes.toString("hex").replace(/../g, "\\x$&");
  return `{"${route}", "${types[extname(name)]}", ${bytes.length}, "${text}"},\n`;
});
writeFileSync(argv[2], rows.join(""));
