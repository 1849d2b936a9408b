// The panels that are lists: findings, programs and the log.
import type { Finding, Line, Program } from "../api.ts";
import { lastName, lineage, primOf } from "../paths.ts";
import type { Session } from "../session.ts";
import { el, empty, fill, icon, link } from "./dom.ts";
import type { Panel } from "./panels.ts";

const MOST_ROWS = 500;
const SEVERITIES = ["error", "warning", "info"];

function select(session: Session, path: string): void {
  const known = new Set(session.prims.value.map((it) => it.path));
  const nearest = lineage(primOf(path)).find((it) => known.has(it));
  if (nearest) session.selected.set(nearest);
}

function findingRow(session: Session, finding: Finding): HTMLElement {
  const { severity, rule, path, file, line, message, hint } = finding;
  const open = (): void => {
    select(session, path);
    session.opened.send({ file, line });
  };
  return el(
    "div",
    { className: "finding", role: "listitem", onclick: () => select(session, path) },
    icon(severity),
    el("div", "", el("p", "", message), el("p", "dim", hint, " ", el("code", "", rule))),
    el(
      "div",
      "places",
      path !== "/" && link(path, "Select", () => select(session, path)),
      file && link(`${lastName(file)}${line ? `:${line}` : ""}`, file, open),
    ),
  );
}

export function findings(session: Session): Panel {
  const badge = el("span");
  const element = el("div", "scroll");
  const show = (): void => {
    const both = [...session.findings.value, ...session.drawingFindings.value];
    const all = [
      ...new Map(both.map((it) => [`${it.rule} ${it.path} ${it.message}`, it])).values(),
    ];
    all.sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
    badge.textContent = all.length ? String(all.length) : "";
    badge.className = `badge ${all[0]?.severity ?? ""}`;
    fill(
      element,
      !all.length && empty("check", "Nothing is wrong with this scene."),
      ...all.slice(0, MOST_ROWS).map((it) => findingRow(session, it)),
      all.length > MOST_ROWS &&
        empty("info", `There are ${all.length - MOST_ROWS} more: run simstage check.`),
    );
  };
  session.findings.watch(show);
  session.drawingFindings.listen(show);
  return { title: "Findings", element, badge };
}

export function programs(session: Session): Panel {
  const badge = el("span");
  const element = el("div", "scroll");
  const row = ({ path, backend, phase, file, inline }: Program): HTMLElement =>
    el(
      "div",
      { className: "program", role: "listitem", onclick: () => select(session, path) },
      el("span", `phase ${phase}`, phase),
      el("span", "name", path),
      el("span", "chip", backend),
      !file && !inline
        ? el("span", "no-source")
        : link(file ? lastName(file) : "inline source", "Edit the source", () =>
            session.opened.send({ program: path }),
          ),
    );
  session.programs.watch((all) => {
    badge.textContent = all.length ? String(all.length) : "";
    badge.className = all.some((it) => it.phase === "faulted") ? "badge error" : "badge";
    fill(
      element,
      !all.length && empty("program", "No programs. Select a prim to attach one."),
      ...all.map(row),
    );
  });
  return { title: "Programs", element, badge };
}

export function log(session: Session): Panel {
  const placeholder = empty("log", "What programs print, and the scene's events, appear here.");
  const element = el("div", "scroll log", placeholder);
  let pending: Line[] = [];
  const flush = (): void => {
    const following = element.scrollTop + element.clientHeight >= element.scrollHeight - 8;
    placeholder.remove();
    for (const { time, path, text } of pending) {
      element.append(el("p", "", el("time", "", time.toFixed(2)), el("span", "dim", path), text));
    }
    pending = [];
    while (element.childElementCount > MOST_ROWS) element.firstElementChild?.remove();
    if (following) element.scrollTop = element.scrollHeight;
  };
  const add = (line: Line): void => {
    if (!pending.length) requestAnimationFrame(flush);
    if (pending.push(line) > MOST_ROWS) pending.shift();
  };
  session.lines.listen(add);
  session.signals.listen(({ time, path, name, value }) => {
    if (!name.startsWith("cmd:")) add({ time, path, text: `${name} ${JSON.stringify(value)}` });
  });
  return { title: "Log", element };
}
