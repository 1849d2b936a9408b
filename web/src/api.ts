// The server's commands and replies, as docs/serving.md gives them.

export type Vector = [number, number, number];
export type Pose = [number, number, number, number, number, number, number];
export type Value = number | boolean | string | Value[];

/** A value that an unsaved edit and the file have both changed. Null is a value that is removed. */
export interface Conflict {
  path: string;
  field: string | null;
  mine: string | null;
  theirs: string | null;
}

export interface State {
  revision: number;
  time: number;
  playing: boolean;
  failed: boolean;
  scene: string;
  twin: string | null;
  lasting: boolean;
  unsaved: boolean;
  conflict: boolean;
  conflicts: Conflict[];
  compiling: boolean;
  undo: string | null;
  redo: string | null;
}

export interface Frame {
  time: number;
  revision: number;
  poses: Record<string, Pose>;
  ports: Record<string, number | null>;
}

export interface Finding {
  rule: string;
  severity: "error" | "warning" | "info";
  path: string;
  file: string;
  line: number;
  column?: number;
  message: string;
  hint: string;
}

export interface TreePrim {
  path: string;
  name: string;
  type: string;
  active: boolean;
  body: boolean;
  collider: boolean;
  joint: boolean;
  program: boolean;
  variants: boolean;
}

export interface Source {
  file: string;
  line: number;
  arc: string;
}

export interface Slider {
  min: number;
  max: number;
  unit?: string | null;
}

export interface Attribute {
  name: string;
  type: string;
  doc: string | null;
  value: Value | null;
  text: string | null;
  animated: boolean;
  connections: string[];
  allowed: string[] | null;
  slider: Slider | null;
  source: Source | null;
  opinions: (Source & { text: string })[];
}

export interface Prim {
  path: string;
  type: string;
  active: boolean;
  doc: string | null;
  schemas: string[];
  source: Source | null;
  variant_sets: { name: string; selected: string | null; variants: string[] }[];
  attributes: Attribute[];
  relationships: { name: string; targets: string[] }[];
}

export interface Program {
  path: string;
  backend: string;
  phase: "ready" | "running" | "stopped" | "faulted";
  file: string | null;
  inline: boolean;
}

export interface Port {
  name: string;
  direction: string;
  unit: string | null;
  value: number | null;
  wired: boolean;
}

export interface CatalogEntry {
  id: string;
  title: string;
  category: string;
  description: string | null;
}

export interface Line {
  time: number;
  path: string;
  text: string;
}

export interface Signal {
  time: number;
  name: string;
  path: string;
  value: unknown;
}

type Version = string | number | null;

export interface Replies {
  GetTree: { prims: TreePrim[] };
  GetPrim: Prim;
  GetProgramSource: { text: string; backend: string; file: string | null; version: Version };
  SetProgramSource: { applied: boolean; version?: Version; findings: Finding[] };
  ReadFile: { text: string };
  ListPorts: { ports: Port[] };
  ListSpawnCatalog: { entries: CatalogEntry[] };
  RescanSpawnCatalog: { entries: CatalogEntry[] };
  SpawnEntity: { path: string };
  AttachProgram: { path: string };
  SetAttribute: State;
  SetVariantSelection: State;
  DeleteEntity: State;
  Undo: State;
  Redo: State;
  Save: State;
  Revert: State;
  Play: State;
  Pause: State;
  Step: State;
  Reset: State;
  ListEntities: { path: string; type: string }[];
  PossessVessel: object;
  ReleaseVessel: object;
  SetPorts: object;
  SetPort: object;
  PushBody: object;
}

export function address(route: string, query: Record<string, string | number> = {}): string {
  const url = new URL(`api/${route}`, location.href);
  for (const [name, value] of Object.entries(query)) {
    url.searchParams.set(name, String(value));
  }
  return url.href;
}

/** Throws the server's reason if it refuses. */
export async function request(url: string, options?: RequestInit): Promise<Response> {
  const response = await fetch(url, options).catch(() => {
    throw new Error("The server does not answer.");
  });
  if (!response.ok) {
    const body = (await response.json().catch(() => ({}))) as { error?: string };
    throw new Error(body.error ?? `The server answered ${response.status}.`);
  }
  return response;
}

export async function command<Name extends keyof Replies>(
  name: Name,
  params: object = {},
): Promise<Replies[Name]> {
  const response = await request(address("commands"), {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ type: "ExecuteCommand", command: name, params }),
  });
  return ((await response.json()) as { data: Replies[Name] }).data;
}
