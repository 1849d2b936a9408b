// Strokes on a grid of 16.
const ring = (x: number, y: number, r: number): string =>
  `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

export const ICONS = {
  play: "M5 3l8 5-8 5z",
  pause: "M4.5 3.5h2v9h-2zM9.5 3.5h2v9h-2z",
  step: "M3.5 3.5l6 4.5-6 4.5zM12.5 3.5v9",
  reset: "M12.5 3.5l-6 4.5 6 4.5zM3.5 3.5v9",
  undo: "M5.5 3l-3 3 3 3M2.5 6h7.5a3.5 3.5 0 0 1 0 7h-3",
  redo: "M10.5 3l3 3-3 3M13.5 6h-7.5a3.5 3.5 0 0 0 0 7h3",
  save: "M2.5 2.5h9l2 2v9h-11zM5 2.5v3h5v-3M5 13.5v-4.5h6v4.5",
  frame: `M2 5.5v-3.5h3.5M10.5 2h3.5v3.5M14 10.5v3.5h-3.5M5.5 14h-3.5v-3.5${ring(8, 8, 1.5)}`,
  grid: "M2 5.5h12M2 10.5h12M5.5 2v12M10.5 2v12",
  collider: "M2.5 5.5h8v8h-8zM2.5 5.5l3-3h8v8l-3 3M10.5 5.5l3-3",
  joint: `${ring(5, 11, 2.2)}M6.5 9.5l6-6.5M7.2 11h6.8`,
  shape: "M8 1.8l5.5 3v6.4l-5.5 3-5.5-3v-6.4zM2.5 4.8l5.5 3 5.5-3M8 7.8v6.4",
  group: "M6 10v-7.5M6 10h7.5M6 10l-3.5 3.5",
  scope: "M2 3.5h4l1.5 2h6.5v7.5h-12z",
  material: `${ring(8, 8, 5.5)}M5 7.5a3 3 0 0 1 2.5-2.5`,
  light: `${ring(8, 8, 2.5)}M8 1.5v1.5M8 13v1.5M1.5 8h1.5M13 8h1.5M3.4 3.4l1 1M11.6 11.6l1 1M3.4 12.6l1-1M11.6 4.4l1-1`,
  camera: "M1.5 4.5h9v7h-9zM10.5 7l4-2v6l-4-2",
  program: "M5 4.5l-3.5 3.5 3.5 3.5M11 4.5l3.5 3.5-3.5 3.5M9 3l-2 10",
  variants: "M8 2l6 3-6 3-6-3zM2 8l6 3 6-3M2 11l6 3 6-3",
  plot: "M1.5 8.5h2.5l2-5 3.5 9 2-4h3",
  log: "M3 4l4 4-4 4M8.5 12h5",
  error: `${ring(8, 8, 6)}M6 6l4 4M10 6l-4 4`,
  warning: "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.1",
  info: `${ring(8, 8, 6)}M8 7.5v3.5M8 5v.1`,
  check: `${ring(8, 8, 6)}M5.2 8.2l2 2 3.6-4`,
  chevron: "M6 4l4 4-4 4",
  close: "M4 4l8 8M12 4l-8 8",
  add: "M8 3v10M3 8h10",
  bin: "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.6 9h6.8l.6-9",
  refresh: "M13.3 6.5a5.5 5.5 0 1 0 0 3.2M13.5 2.5v4h-4",
  pointer: "M3.5 2.5l9 5-4 1.2-1.8 4.3z",
};

export type Icon = keyof typeof ICONS;
