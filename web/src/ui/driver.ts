// The arrow keys drive the selected vehicle, or else the first.
import { command } from "../api.ts";
import { attempt, latest } from "../cell.ts";
import { isWithin, lastName } from "../paths.ts";
import type { Session } from "../session.ts";
import { button, el, fill } from "./dom.ts";
import { onKey } from "./header.ts";

const RENEW_MS = 500; // A write beats a wire for only 2 s.

export function driver(session: Session): HTMLElement {
  const { driven } = session;
  const element = el("div", { className: "driving", role: "status" });
  const held = new Set<string>();
  const axis = (up: string, down: string): number => Number(held.has(up)) - Number(held.has(down));

  const steer = latest(async () => {
    if (!driven.value && held.size) {
      const vehicles = (await command("ListEntities")).filter((it) => it.type === "rover");
      const chosen = vehicles.find((it) => isWithin(session.selected.value ?? "", it.path));
      const target = (chosen ?? vehicles[0])?.path;
      if (target) await command("PossessVessel", { target });
      driven.set(target ?? null);
    }
    if (!driven.value) return;
    const throttle = axis("ArrowUp", "ArrowDown");
    const values = { throttle, steer: axis("ArrowRight", "ArrowLeft"), brake: Number(!held.size) };
    // A vehicle that has been deleted is no error.
    await command("SetPorts", { target: driven.value, writes: Object.entries(values) }).catch(() =>
      driven.set(null),
    );
  });
  const release = (): void => {
    const target = driven.value;
    driven.set(null);
    if (target) attempt(command("ReleaseVessel", { target }));
  };

  addEventListener("keydown", ({ key, target, repeat, defaultPrevented }) => {
    const typing = target instanceof Element && target.matches("input, select, textarea, dialog *");
    if (!key.startsWith("Arrow") || typing || repeat || defaultPrevented) return;
    held.add(key);
    steer();
  });
  addEventListener("keyup", ({ key }) => held.delete(key) && steer());
  addEventListener("blur", () => {
    held.clear();
    steer();
  });
  setInterval(() => driven.value && steer(), RENEW_MS);
  onKey(["escape"], release);
  driven.watch((path) => {
    element.hidden = !path;
    fill(element, `Driving ${lastName(path ?? "")}`, button("Let go", release));
  });
  return element;
}
