// Passing messages, and the banner that stays while something is wrong.
import { command } from "../api.ts";
import type { Conflict } from "../api.ts";
import { attempt, problems } from "../cell.ts";
import type { Session } from "../session.ts";
import { button, el, fill, icon, iconButton } from "./dom.ts";

const TOAST_MS = 7000;
const MOST_TOASTS = 4;
const MOST_CONFLICTS = 3;
const LONGEST_VALUE = 24;

export function toasts(session: Session): HTMLElement {
  const list = el("div", { className: "toasts", role: "log" });
  const show = (kind: "error" | "info", text: string): void => {
    if (list.lastElementChild?.textContent === text) return;
    const close = (): void => toast.remove();
    const toast = el(
      "div",
      "toast",
      icon(kind),
      el("p", "", text),
      iconButton("close", "Dismiss", close),
    );
    list.append(toast);
    if (list.childElementCount > MOST_TOASTS) list.firstElementChild?.remove();
    setTimeout(close, TOAST_MS);
  };
  problems.listen((text) => show("error", text));
  session.signals.listen(({ name, value }) => {
    const text = (value as { text?: unknown } | null)?.text;
    if (name === "notification" && typeof text === "string") show("info", text);
  });
  return list;
}

function describeValue(text: string | null): string {
  if (text === null) return "removed";
  return text.length > LONGEST_VALUE ? "changed" : text;
}

function describeConflicts(conflicts: Conflict[]): string {
  const named = conflicts.slice(0, MOST_CONFLICTS).map(({ path, field, mine, theirs }) => {
    const name = field === null ? path : `${path} ${field}`;
    return `${name} (${describeValue(mine)} here, ${describeValue(theirs)} in the file)`;
  });
  if (conflicts.length > named.length) named.push(`and ${conflicts.length - named.length} more`);
  return `Changed both here and on disk: ${named.join(", ")}. All other changes are kept.`;
}

export function banner(session: Session): HTMLElement {
  const element = el("div", { className: "banner", role: "status" });
  let shown = "";
  const show = (text: string, ...actions: HTMLElement[]): void => {
    element.hidden = !text;
    if (text !== shown) fill(element, icon("warning"), el("p", "", text), ...actions);
    shown = text;
  };
  const update = (): void => {
    const state = session.state.value;
    if (state && !session.connected.value) {
      show("The server does not answer. Trying again…");
    } else if (state?.conflict) {
      show(
        describeConflicts(state.conflicts),
        button("Keep mine", () => attempt(command("Save", { force: true }))),
        button("Take the file's", () => attempt(command("Revert"))),
      );
    } else if (state?.failed) {
      show(
        "The run has stopped at a fault: see Findings.",
        button("Reset", () => attempt(command("Reset"))),
      );
    } else if (state?.compiling) {
      show("A saved model is compiling. The scene runs on as it was until that is done.");
    } else {
      show("");
    }
  };
  session.state.watch(update);
  session.connected.listen(update);
  return element;
}
