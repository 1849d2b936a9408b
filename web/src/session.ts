// What the panels share: the server's state as the stream tells it, and what the user has chosen.
import { address, command } from "./api.ts";
import type { Finding, Frame, Line, Program, Signal, State, TreePrim } from "./api.ts";
import { Cell, latest, Topic } from "./cell.ts";
import type { Shading } from "./wgsl/material.ts";

export type Place = { program: string; line?: number } | { file: string; line?: number };

export class Session {
  readonly connected = new Cell(false);
  readonly state = new Cell<State | null>(null);
  readonly frame = new Cell<Frame | null>(null);
  readonly prims = new Cell<TreePrim[]>([]);
  readonly programs = new Cell<Program[]>([]);
  readonly findings = new Cell<Finding[]>([]);
  readonly lines = new Topic<Line>();
  readonly signals = new Topic<Signal>();
  /** The stage may be another: it was composed again, or the server has come back. */
  readonly recomposed = new Topic<null>();

  readonly drawingFindings = new Cell<Finding[]>([]);
  readonly shadings = new Cell<Shading[]>([]);
  readonly shaderFiles = new Cell<Record<string, string>>({});

  readonly selected = new Cell<string | null>(null);
  readonly driven = new Cell<string | null>(null);
  readonly plotted = new Cell<string[]>([]);
  readonly opened = new Topic<Place>();
  readonly framed = new Topic<string | null>();

  private stream: EventSource | null = null;
  private ports = "";
  private revision: number | null = null;

  start(): void {
    this.recomposed.listen(
      latest(async () => {
        const { prims } = await command("GetTree");
        this.prims.set(prims);
        if (!prims.some((prim) => prim.path === this.selected.value)) this.selected.set(null);
      }),
    );
    this.plotted.listen(() => this.subscribe());
    this.shadings.listen(() => this.subscribe());
    this.subscribe();
  }

  private subscribe(): void {
    const driving = this.shadings.value.flatMap((it) => [...it.ports.values()]);
    const ports = [...new Set([...this.plotted.value, ...driving])].join(",");
    if (this.stream && ports === this.ports) return;
    this.ports = ports;
    this.stream?.close();
    const stream = new EventSource(address("stream", ports ? { ports } : {}));
    this.stream = stream;

    const on = (name: string, handle: (data: never) => void): void => {
      stream.addEventListener(name, (event) => handle(JSON.parse(event.data as string) as never));
    };
    on("state", (state: State) => this.takeState(state));
    on("frame", (frame: Frame) => this.frame.set(frame));
    on("findings", (data: { findings: Finding[] }) => this.findings.set(data.findings));
    on("programs", (data: { programs: Program[] }) => this.programs.set(data.programs));
    on("log", (line: Line) => this.lines.send(line));
    on("signal", (signal: Signal) => this.signals.send(signal));

    // The browser would wait longer, and gives up for good after some failures.
    stream.addEventListener("error", () => {
      stream.close();
      this.stream = this.revision = null;
      this.connected.set(false);
      setTimeout(() => this.subscribe(), 500);
    });
  }

  private takeState(state: State): void {
    this.connected.set(true);
    this.state.set(state);
    if (state.revision !== this.revision) {
      this.revision = state.revision;
      this.recomposed.send(null);
    }
  }

  togglePlot(port: string): void {
    const ports = this.plotted.value;
    this.plotted.set(ports.includes(port) ? ports.filter((it) => it !== port) : [...ports, port]);
  }
}
