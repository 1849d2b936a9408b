// The last seconds of the chosen ports, a chart for each.
import { latest } from "../cell.ts";
import { lastName } from "../paths.ts";
import type { Session } from "../session.ts";
import { el, empty, figure, fill, iconButton } from "./dom.ts";
import type { Panel } from "./panels.ts";

const SECONDS = 10;
const COLOURS = ["#5aa7ff", "#ffa14d", "#52d68a", "#d98cff", "#ff7b88", "#4fd6d6"];
const MARGIN = { left: 46, right: 8, top: 8, bottom: 18 };

/** Round numbers that cover a range in a few steps. */
function ticks(low: number, high: number): number[] {
  const span = Math.max(high - low, 1e-4 * Math.max(Math.abs(low), Math.abs(high)), 1e-6);
  const power = 10 ** Math.floor(Math.log10(span / 3));
  const step = power * ([1, 2, 5].find((it) => 3 * it * power >= span) ?? 10);
  const first = Math.floor(low / step);
  const count = Math.max(Math.ceil(high / step) - first, 1) + 1;
  return Array.from({ length: count }, (_, i) => (first + i) * step);
}

class Chart {
  readonly element: HTMLElement;
  private readonly canvas = el("canvas");
  private readonly reading = el("output", { ariaLive: "off" });
  private readonly colour: string;
  private samples: { time: number; value: number }[] = [];

  constructor(port: string, colour: string, close: () => void) {
    this.colour = this.reading.style.color = colour;
    const title = el(
      "span",
      { className: "name", title: port },
      lastName(port).replace("outputs:", ""),
    );
    const caption = el(
      "figcaption",
      "cluster",
      title,
      this.reading,
      iconButton("close", "Remove the plot", close),
    );
    this.element = el("figure", { ariaLabel: port }, caption, el("div", "", this.canvas));
  }

  add(time: number, value: number | null): void {
    this.samples = this.samples.filter((it) => it.time < time && it.time >= time - SECONDS);
    if (value !== null) this.samples.push({ time, value });
    this.reading.value = figure(value);
  }

  draw(): void {
    const { canvas, samples } = this;
    const { clientWidth: width, clientHeight: height } = canvas;
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    const pen = canvas.getContext("2d");
    const last = samples.at(-1);
    if (!pen || !last || !width) return;
    const values = samples.map((it) => it.value);
    const levels = ticks(Math.min(...values), Math.max(...values));
    const [low = 0, high = 1] = [levels[0], levels.at(-1)];
    const start = Math.max(last.time - SECONDS, samples[0]?.time ?? 0);
    const x = (time: number): number =>
      MARGIN.left + ((time - start) / SECONDS) * (width - MARGIN.left - MARGIN.right);
    const y = (value: number): number =>
      MARGIN.top + ((high - value) / (high - low)) * (height - MARGIN.top - MARGIN.bottom);

    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, {
      font: "10px Inter, system-ui, sans-serif",
      textBaseline: "middle",
      textAlign: "right",
    });
    for (const level of levels) {
      pen.fillStyle = "#ffffff12";
      pen.fillRect(MARGIN.left, Math.round(y(level)), width, 1);
      pen.fillStyle = "#8791a3";
      pen.fillText(figure(level, 5), MARGIN.left - 6, y(level));
    }
    pen.textAlign = "center";
    for (let time = 2 * Math.ceil(start / 2); time < start + SECONDS - 0.3; time += 2) {
      pen.fillText(`${time} s`, x(time), height - 6);
    }
    Object.assign(pen, { strokeStyle: this.colour, lineWidth: 1.5, lineJoin: "round" });
    pen.beginPath();
    for (const { time, value } of samples) pen.lineTo(x(time), y(value));
    pen.stroke();
  }
}

export function plots(session: Session): Panel {
  const element = el("div", "scroll plots");
  const badge = el("span", "badge");
  let charts = new Map<string, Chart>();
  let made = 0;
  const draw = latest(async () => {
    await new Promise(requestAnimationFrame);
    if (!element.hidden) for (const chart of charts.values()) chart.draw();
  });
  const chartOf = (port: string): Chart =>
    charts.get(port) ??
    new Chart(port, COLOURS[made++ % COLOURS.length] ?? "", () => session.togglePlot(port));
  session.plotted.watch((ports) => {
    charts = new Map(ports.map((port) => [port, chartOf(port)]));
    badge.textContent = ports.length ? String(ports.length) : "";
    const none =
      !ports.length && empty("plot", "Choose a port to plot under Ports in the inspector.");
    fill(element, none, ...[...charts.values()].map((it) => it.element));
    draw();
  });
  session.frame.listen((frame) => {
    if (!frame || !charts.size) return;
    for (const [port, chart] of charts) chart.add(frame.time, frame.ports[port] ?? null);
    draw();
  });
  new ResizeObserver(() => draw()).observe(element);
  return { title: "Plots", element, badge };
}
