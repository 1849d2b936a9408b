// Prim paths and file names, as text.

export const lastName = (path: string): string => path.slice(path.lastIndexOf("/") + 1);

export const parentOf = (path: string): string => path.slice(0, path.lastIndexOf("/"));

/** Without any property or variant selection. */
export const primOf = (path: string): string => path.replace(/\{[^}]*\}|\..*/g, "");

export const isWithin = (path: string, top: string): boolean =>
  path === top || path.startsWith(`${top}/`);

/** A path and then its ancestors, nearest first. */
export function lineage(path: string): string[] {
  return path ? [path, ...lineage(parentOf(path))] : [];
}
