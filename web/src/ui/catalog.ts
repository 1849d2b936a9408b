// What can be spawned: by a click, or by dragging it into the view.
import { command } from "../api.ts";
import type { CatalogEntry } from "../api.ts";
import { attempt } from "../cell.ts";
import type { Session } from "../session.ts";
import { el, empty, fill, icon, iconButton, searchBox } from "./dom.ts";
import type { Panel } from "./panels.ts";

export const DRAGGED_ENTRY = "application/x-simstage-entry";

export function spawn(session: Session, id: string, position: number[] | undefined): void {
  const reply = command("SpawnEntity", { entry_id: id, position });
  attempt(reply.then(({ path }) => session.selected.set(path)));
}

export function catalog(session: Session, place: () => number[] | undefined): Panel {
  let entries: CatalogEntry[] = [];
  const list = el("div", "scroll catalog");
  const card = ({ id, title, description }: CatalogEntry): HTMLElement =>
    el(
      "button",
      {
        className: "card",
        ariaLabel: `Spawn ${title}`,
        title: description ?? "",
        draggable: true,
        onclick: () => spawn(session, id, place()),
        ondragstart: (event) => event.dataTransfer?.setData(DRAGGED_ENTRY, id),
      },
      icon("shape"),
      el("span", "", el("strong", "", title), description && el("small", "", description)),
      icon("add"),
    );
  const show = (): void => {
    const wanted = search.value.toLowerCase();
    const found = entries.filter((it) =>
      `${it.title} ${it.category}`.toLowerCase().includes(wanted),
    );
    const groups = [...Map.groupBy(found, (it) => it.category)];
    const none = entries.length
      ? "Nothing matches."
      : "No file has lunco:spawnable = true on its default prim.";
    fill(
      list,
      !found.length && empty("shape", none),
      ...groups.flatMap(([category, some]) => [el("h3", "", category), ...some.map(card)]),
    );
  };
  const load = async (name: "ListSpawnCatalog" | "RescanSpawnCatalog"): Promise<void> => {
    ({ entries } = await command(name));
    show();
  };
  const search = searchBox("Filter assets", show);
  const rescan = iconButton("refresh", "Rescan", () => attempt(load("RescanSpawnCatalog")));
  const element = el("div", "", el("div", "bar", search, rescan), list);
  // Read when it comes into view, since that may parse a whole library.
  new IntersectionObserver(([entry]) => {
    if (entry?.isIntersecting) attempt(load("ListSpawnCatalog"));
  }).observe(element);
  return { title: "Catalog", element };
}
