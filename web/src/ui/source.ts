// The source pane. It edits programs, and shows layers and shaders. A clear textarea lies over the
// coloured lines, of which only those in view are drawn.
import { command } from "../api.ts";
import type { Finding, Replies, Source } from "../api.ts";
import { attempt, latest } from "../cell.ts";
import { lastName } from "../paths.ts";
import type { Place, Session } from "../session.ts";
import { button, el, empty, fill } from "./dom.ts";
import { highlighter } from "./highlight.ts";
import type { Panel } from "./panels.ts";

const LINE_PIXELS = 19;
const LONGEST_LINE = 2000;

type Text = Pick<Replies["GetProgramSource"], "text" | "file"> &
  Partial<Replies["GetProgramSource"]> & {
    /** Where inline source starts, in its layer. */
    origin?: Source | null;
  };

async function readProgram(path: string): Promise<Text> {
  const text = await command("GetProgramSource", { path });
  const prim = text.file ? null : await command("GetPrim", { path }).catch(() => null);
  return { ...text, origin: prim?.attributes.find((it) => it.name === "info:sourceCode")?.source };
}

const programAt = (place: Place | null): string | null =>
  place && "program" in place ? place.program : null;

export class SourcePane implements Panel {
  readonly title = "Source";
  readonly badge = el("span", "badge");
  readonly element = el("div", "", empty("program", "Open a program, or follow a link to a file."));
  private readonly session: Session;
  private readonly name = el("span", "name");
  private readonly status = el("span", { className: "dim", role: "status" });
  private readonly apply = button("Apply", () => attempt(this.send()), "play");
  private readonly discard = button("Discard", () => this.drop());
  private readonly lines = el("div", { className: "lines", ariaHidden: "true" });
  private readonly area = el("textarea", {
    ariaLabel: "Source text",
    spellcheck: false,
    wrap: "off",
  });
  private readonly layout = [
    el("div", "bar", this.name, this.status, this.discard, this.apply),
    el("div", "editor", this.lines, this.area),
  ];
  /** What has been typed and not applied, by program, with the text that it began as. */
  private readonly drafts = new Map<string, { typed: string; from: Text }>();
  private place: Place | null = null;
  private wanted: Place | null = null;
  private loaded: Text = { text: "", file: null };
  private refused: Finding[] = [];

  constructor(session: Session) {
    this.session = session;
    this.apply.title = "Compile it, and run it in place of the last (Ctrl+Enter)";
    this.area.addEventListener("scroll", () => this.paint());
    this.area.addEventListener("input", () => this.takeTyping());
    this.area.addEventListener("keydown", (event) => this.takeKey(event));
    new ResizeObserver(() => this.paint()).observe(this.area);
    session.opened.listen((place) => this.open(place));
    for (const it of [
      session.findings,
      session.drawingFindings,
      session.programs,
      session.recomposed,
    ]) {
      it.listen(() => this.place && this.open(null));
    }
    addEventListener("beforeunload", (event) => this.drafts.size && event.preventDefault());
  }

  private async read(place: Place): Promise<Text> {
    if ("program" in place) {
      return this.drafts.get(place.program)?.from ?? readProgram(place.program);
    }
    const { file } = place;
    return {
      file,
      text: this.session.shaderFiles.value[file] ?? (await command("ReadFile", { file })).text,
    };
  }

  /** Null reads again what is open. */
  private open(place: Place | null): void {
    const owner =
      place && "file" in place && this.session.programs.value.find((it) => it.file === place.file);
    this.wanted = owner ? { program: owner.path, line: place.line } : (place ?? this.wanted);
    this.load();
  }

  private readonly load = latest(async () => {
    const fresh = this.wanted;
    const place = fresh ?? this.place;
    this.wanted = null;
    if (!place) return;
    // What is open may since have been removed, which is no error.
    const loaded = await (fresh ? this.read(place) : this.read(place).catch(() => null));
    if (!loaded) return;
    const program = programAt(place);
    const draft = this.drafts.get(program ?? "");
    this.place = place;
    this.loaded = draft?.from ?? loaded;
    const text = (draft?.typed ?? loaded.text).replaceAll("\r\n", "\n");
    if (this.area.value !== text) this.area.value = text;
    this.area.readOnly = !program;
    this.name.textContent = loaded.file ? lastName(loaded.file) : `${program ?? ""} (inline)`;
    this.name.title = loaded.file ?? "";
    if (fresh) {
      this.refused = [];
      fill(this.element, ...this.layout);
      this.area.scrollTo(0, ((place.line ?? 0) - 0.5) * LINE_PIXELS - this.area.clientHeight / 2);
    }
    this.paint();
  });

  private takeTyping(): void {
    const program = programAt(this.place) ?? "";
    if (this.area.value === this.loaded.text.replaceAll("\r\n", "\n")) this.drafts.delete(program);
    else this.drafts.set(program, { typed: this.area.value, from: this.loaded });
    this.paint();
  }

  private takeKey(event: KeyboardEvent): void {
    const { area } = this;
    if (area.readOnly) return;
    const line = area.value.slice(0, area.selectionStart).replace(/^[^]*\n/, "");
    const indent = `\n${/^[ \t]*/.exec(line)?.[0] ?? ""}${/[{(:]\s*$/.test(line) ? "    " : ""}`;
    const control = event.ctrlKey || event.metaKey;
    if (control && (event.key === "Enter" || event.key === "s")) {
      this.apply.click();
    } else if (event.key === "Escape") {
      area.blur();
    } else if (event.key === "Enter" || (event.key === "Tab" && !event.shiftKey)) {
      // eslint-disable-next-line @typescript-eslint/no-deprecated -- nothing else keeps the browser's undo
      document.execCommand("insertText", false, event.key === "Tab" ? "    " : indent);
    } else {
      return;
    }
    event.preventDefault();
    event.stopPropagation();
  }

  private drop(): void {
    this.drafts.delete(programAt(this.place) ?? "");
    this.refused = [];
    this.load();
  }

  private async send(): Promise<void> {
    const path = programAt(this.place) ?? "";
    const typed = this.area.value;
    const text = this.loaded.text.includes("\r\n") ? typed.replaceAll("\n", "\r\n") : typed;
    const version = this.loaded.version ?? undefined;
    const reply = await command("SetProgramSource", { path, text, version });
    if (path !== programAt(this.place)) return;
    this.refused = reply.applied ? [] : reply.findings;
    if (reply.applied) this.loaded = { ...this.loaded, text, version: reply.version };
    const top = ((this.refused[0]?.line ?? 0) - 1) * LINE_PIXELS;
    const { scrollTop, clientHeight } = this.area;
    if (top >= 0 && (top < scrollTop || top > scrollTop + clientHeight - LINE_PIXELS)) {
      this.area.scrollTop = top - clientHeight / 2;
    }
    this.takeTyping();
  }

  private paint(): void {
    const { area, session, loaded } = this;
    const program = programAt(this.place);
    const edited = this.drafts.has(program ?? "");
    const phase = session.programs.value.find((it) => it.path === program)?.phase;
    this.badge.textContent = this.drafts.size ? "•" : "";
    this.apply.hidden = !program;
    this.apply.disabled = this.discard.hidden = !edited;
    this.apply.classList.toggle("primary", edited);
    this.status.textContent = !program
      ? "Read-only here: save it in any editor, and the scene follows"
      : edited && this.refused.length
        ? `Not applied: ${this.refused[0]?.message ?? ""}`
        : edited
          ? "Edited"
          : (phase ?? "");

    const standing = [...session.findings.value, ...session.drawingFindings.value];
    const { file, line } = loaded.origin ?? { file: loaded.file, line: 1 };
    const findings = edited
      ? this.refused
      : standing
          .filter((it) => it.file === file && (!loaded.origin || it.path === program))
          .map((it) => ({ ...it, line: it.line - line + 1 }));
    const colour = highlighter(/\.(usda?|py)$/i.test(loaded.file ?? ""));
    const first = Math.floor(area.scrollTop / LINE_PIXELS);
    const end = first + Math.ceil(area.clientHeight / LINE_PIXELS) + 1;
    const rows = area.value
      .split("\n", end)
      .slice(first)
      .map((text, i) => {
        const number = first + i + 1;
        const finding = findings.find((it) => it.line === number);
        return el(
          "div",
          `line ${finding?.severity ?? (number === this.place?.line ? "sought" : "")}`,
          el("span", "gutter", String(number)),
          ...colour(text.slice(0, LONGEST_LINE)),
          finding && el("span", "remark", finding.message),
        );
      });
    fill(this.lines, ...rows);
    this.lines.style.top = `${first * LINE_PIXELS - area.scrollTop}px`;
    this.lines.style.left = `${-area.scrollLeft}px`;
  }
}
