// The bar at the top: the scene's name, the clock and its controls, undo and save; and their keys.
import { command } from "../api.ts";
import { attempt } from "../cell.ts";
import { lastName } from "../paths.ts";
import type { Session } from "../session.ts";
import { button, el, fill, icon, iconButton } from "./dom.ts";

const send = (name: "Step" | "Reset" | "Undo" | "Redo" | "Save") => (): void =>
  attempt(command(name));

/** `keys` are such as "f" and "ctrl+shift+z". While the user types, only "ctrl+s" is heard. */
export function onKey(keys: string[], act: () => void): void {
  addEventListener("keydown", (event) => {
    const { ctrlKey, metaKey, shiftKey, key } = event;
    const name = `${ctrlKey || metaKey ? "ctrl+" : ""}${shiftKey ? "shift+" : ""}${key.toLowerCase()}`;
    const busy =
      "textarea, dialog *, input:not([type=range], [type=checkbox], [type=color])" +
      (key === " " ? ", select, summary, [type=checkbox], button:focus-visible" : "");
    const typing = event.target instanceof Element && event.target.matches(busy);
    if (!keys.includes(name) || (typing && name !== "ctrl+s")) return;
    event.preventDefault();
    act();
  });
}

export function header(session: Session): HTMLElement {
  const toggle = (): void => attempt(command(session.state.value?.playing ? "Pause" : "Play"));
  const name = el("span", "scene-name");
  const standing = el("span", "chip");
  const clock = el("output", { className: "clock", ariaLabel: "Time", ariaLive: "off" });
  const play = iconButton("play", "Play", toggle);
  const undo = iconButton("undo", "Undo", send("Undo"));
  const redo = iconButton("redo", "Redo", send("Redo"));
  const save = button("Save", send("Save"), "save");
  play.classList.add("play");
  save.title = "Write the edits to the scene's files (Ctrl+S)";

  session.state.listen((state) => {
    if (!state) return;
    const scene = lastName(state.scene);
    fill(name, state.twin && el("span", "dim", `${state.twin} / `), scene);
    name.title = state.scene;
    document.title = `${state.unsaved ? "• " : ""}${scene} – simstage`;
    standing.textContent = !state.unsaved
      ? "Saved"
      : state.lasting
        ? "Kept in the journal"
        : "Edits are lost unless saved";
    standing.classList.toggle("warning", state.unsaved && !state.lasting);
    const action = state.playing ? "Pause" : "Play";
    if (play.ariaLabel !== action) fill(play, icon(state.playing ? "pause" : "play"));
    Object.assign(play, { ariaLabel: action, title: `${action} (Space)` });
    Object.assign(undo, { disabled: !state.undo, title: `Undo ${state.undo ?? ""} (Ctrl+Z)` });
    Object.assign(redo, {
      disabled: !state.redo,
      title: `Redo ${state.redo ?? ""} (Ctrl+Shift+Z)`,
    });
    save.disabled = !state.unsaved;
    save.classList.toggle("primary", state.unsaved);
  });
  session.frame.watch((frame) => (clock.value = `${(frame?.time ?? 0).toFixed(2)} s`));

  onKey([" "], toggle);
  onKey(["."], send("Step"));
  onKey(["ctrl+z"], () => undo.click());
  onKey(["ctrl+shift+z", "ctrl+y"], () => redo.click());
  onKey(["ctrl+s"], () => save.click());
  const logo = el("img", { src: "workbench/icon.svg", alt: "" });
  const reset = iconButton("reset", "Reset", send("Reset"));
  const step = iconButton("step", "Step", send("Step"), ".");
  return el(
    "header",
    "",
    el("div", "cluster", logo, el("h1", "", "simstage"), name, standing),
    el("div", "cluster transport", reset, play, step, clock),
    el("div", "cluster end", undo, redo, save),
  );
}
