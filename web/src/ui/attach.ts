// The dialog that attaches a program to a prim.
import { command } from "../api.ts";
import { reason } from "../cell.ts";
import type { Session } from "../session.ts";
import { button, el, iconButton } from "./dom.ts";

const TEMPLATE = "fn on_tick(me) {\n    \n}\n";

const labelled = (text: string, control: HTMLElement): HTMLElement =>
  el("label", "", el("span", "", text), control);

/** Rows of ports to add to, and what they hold. An input's second box is a number or a wire. */
function portRows(kind: "input" | "output"): { element: HTMLElement; read: () => object[] } {
  const rows = new Set<{ name: HTMLInputElement; from: HTMLInputElement }>();
  const list = el("div");
  const add = (): void => {
    const name = el("input", {
      ariaLabel: `Name of the ${kind}`,
      placeholder: "name",
      required: true,
    });
    const placeholder = "a number, or /Prim.outputs:port";
    const from = el("input", {
      ariaLabel: "Value or connection",
      placeholder,
      hidden: kind === "output",
    });
    const port = { name, from };
    const remove = (): void => {
      rows.delete(port);
      row.remove();
    };
    const row = el("div", "control", name, from, iconButton("close", `Remove the ${kind}`, remove));
    rows.add(port);
    list.append(row);
    name.focus();
  };
  const read = (): object[] =>
    [...rows].map(({ name, from }) => {
      const text = from.value.trim();
      const number = kind === "input" ? Number(text) : undefined;
      return Number.isNaN(number)
        ? { name: name.value, connection: text }
        : { name: name.value, default_value: number };
    });
  return { element: el("div", "port-rows", list, button(`Add an ${kind}`, add, "add")), read };
}

export function askToAttach(session: Session, host: string): void {
  const taken = new Set(session.prims.value.map((it) => it.path));
  let unused = "Program";
  for (let i = 2; taken.has(`${host}/${unused}`); i++) unused = `Program${i}`;

  const name = el("input", { value: unused, required: true });
  const code = el("textarea", { value: TEMPLATE, rows: 7, spellcheck: false });
  const file = el("input", {
    placeholder: "./control.rhai, ./plant.mo, ./mission.btxml",
    oninput: () => (code.disabled = !!file.value),
  });
  const safe = el("input", { type: "checkbox" });
  const [inputs, outputs] = [portRows("input"), portRows("output")];
  const refusal = el("p", { className: "refusal", role: "alert" });

  const attach = async (): Promise<void> => {
    const source = file.value ? { source_asset: file.value } : { source_code: code.value };
    const ports = { inputs: inputs.read(), outputs: outputs.read() };
    const spec = {
      host_path: host,
      name: name.value,
      ...source,
      ...ports,
      realtime_safe: safe.checked,
    };
    const { path } = await command("AttachProgram", { spec });
    dialog.close();
    session.selected.set(path);
    session.opened.send({ program: path });
  };
  const onsubmit = (event: Event): void => {
    event.preventDefault();
    attach().catch((error: unknown) => (refusal.textContent = reason(error)));
  };
  const form = el(
    "form",
    { onsubmit },
    el("h2", "", "Attach a program to ", el("code", "", host)),
    labelled("Name", name),
    labelled("File", file),
    labelled("Or inline source", code),
    inputs.element,
    outputs.element,
    el("label", "cluster", safe, "It keeps up with the clock, and so may drive forces"),
    refusal,
    el(
      "div",
      "cluster end",
      button("Cancel", () => dialog.close()),
      el("button", "button primary", "Attach"),
    ),
  );
  const dialog = el(
    "dialog",
    { ariaLabel: "Attach a program", onclose: () => dialog.remove() },
    form,
  );
  document.body.append(dialog);
  dialog.showModal();
}
