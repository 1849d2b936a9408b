// The ports of the selected prim, with their present values.
import { command } from "../api.ts";
import type { Port } from "../api.ts";
import { attempt, latest } from "../cell.ts";
import type { Session } from "../session.ts";
import { numberBox } from "./controls.ts";
import { el, figure, iconButton } from "./dom.ts";

const POLL_MS = 250;

const fullName = (port: Port): string =>
  `${port.direction === "in" ? "inputs" : "outputs"}:${port.name}`;

export class PortList {
  rows: HTMLElement[] = [];
  private readonly session: Session;
  private path: string | null = null;
  private readonly cells = new Map<
    string,
    { value: HTMLInputElement | HTMLOutputElement; plot: HTMLElement }
  >();

  constructor(session: Session) {
    this.session = session;
    session.plotted.listen(() => this.mark());
    const poll = latest(async () => {
      const { path } = this;
      const ports = await this.fetch();
      for (const port of path === this.path ? ports : []) {
        const cell = this.cells.get(`${path ?? ""}.${fullName(port)}`)?.value;
        if (cell && cell !== document.activeElement) cell.value = figure(port.value);
      }
    });
    setInterval(() => {
      if (session.connected.value && !document.hidden && this.rows[0]?.checkVisibility()) poll();
    }, POLL_MS);
  }

  // Materials and inactive prims are no entities, and so have no ports.
  private async fetch(): Promise<Port[]> {
    const reply =
      this.path && (await command("ListPorts", { api_id: this.path }).catch(() => null));
    return reply ? reply.ports : [];
  }

  async load(path: string | null): Promise<void> {
    this.path = path;
    const ports = await this.fetch();
    this.cells.clear();
    this.rows = ports.map((port) => {
      const name = fullName(port);
      const address = `${path ?? ""}.${name}`;
      const write = (value: number): void =>
        attempt(command("SetPort", { api_id: path, name, value }));
      const value =
        port.direction === "in"
          ? numberBox(`Port ${name}`, port.value, write)
          : el("output", { ariaLabel: `Port ${name}`, ariaLive: "off" }, figure(port.value));
      const plot = iconButton("plot", `Plot ${name}`, () => this.session.togglePlot(address));
      this.cells.set(address, { value, plot });
      const title = port.wired ? `${name}, which is wired` : name;
      const label = el("span", { className: "name", title }, port.name);
      return el(
        "div",
        "port",
        el("small", "", port.direction),
        label,
        value,
        el("span", "unit", port.unit),
        plot,
      );
    });
    this.mark();
  }

  private mark(): void {
    for (const [address, { plot }] of this.cells) {
      plot.ariaPressed = String(this.session.plotted.value.includes(address));
    }
  }
}
