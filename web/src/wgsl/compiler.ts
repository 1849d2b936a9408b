// Turns WGSL files into programs that are known to compile, or into findings.
import type { Finding } from "../api.ts";
import type { Shader } from "../view/scenery.ts";
import { readAnnotations } from "./annotations.ts";
import type { Annotations } from "./annotations.ts";
import { link } from "./link.ts";
import type { Linked } from "./link.ts";
import { Refusal } from "./module.ts";
import type { Spot } from "./module.ts";
import builtIn from "./modules.wgsl";

export interface Program extends Linked {
  file: string;
  annotations: Annotations;
}

const RULES = {
  refused: ["warning", "Correct the shader; until then displayColor is drawn."],
  input: ["warning", "Match each input and annotation to a field of the shader's uniform."],
  vertex: ["info", "Shape the prim with its points; the fragment entry is all that runs."],
  "no-webgpu": ["info", "Open the workbench on localhost, in a browser that has WebGPU."],
} as const;

export function shaderFinding(
  rule: keyof typeof RULES,
  shader: Shader,
  { file, line }: Spot,
  message: string,
): Finding {
  const [severity, hint] = RULES[rule];
  return { rule: `wgsl/${rule}`, severity, hint, path: shader.path, file, line, message };
}

export class Compiler {
  private readonly device: GPUDevice | null;
  private files: Record<string, string> = {};
  private programs = new Map<string, Promise<Program>>();

  constructor(device: GPUDevice | null) {
    this.device = device;
  }

  setFiles(files: Record<string, string>): void {
    if (JSON.stringify(files) !== JSON.stringify(this.files)) this.programs.clear();
    this.files = files;
  }

  /** Null after adding a finding that says why. */
  async programFor(shader: Shader, findings: Finding[]): Promise<Program | null> {
    try {
      if (!shader.source) throw new Refusal(shader, shader.problem ?? "");
      const pending = this.programs.get(shader.source) ?? this.compile(shader.source);
      this.programs.set(shader.source, pending);
      const program = await pending;
      if (this.device) return program;
      const message = "this browser offers no WebGPU, so displayColor is drawn";
      findings.push(shaderFinding("no-webgpu", shader, shader, message));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      findings.push(shaderFinding("refused", shader, error.spot, error.message));
    }
    return null;
  }

  // Compiled alone first, since one invalid pipeline would blank the whole picture.
  private async compile(file: string): Promise<Program> {
    const annotations = readAnnotations(this.files[file] ?? "");
    const linked = link(file, this.files, builtIn);
    if (this.device) {
      const code = `diagnostic(off, derivative_uniformity);\n${linked.declarations}\n${linked.entry}`;
      this.device.pushErrorScope("validation");
      const module = this.device.createShaderModule({ code });
      const [{ messages }] = await Promise.all([
        module.getCompilationInfo(),
        this.device.popErrorScope(),
      ]);
      const error = messages.find((it) => it.type === "error");
      if (error) {
        const spot = linked.spots[error.lineNum - 2];
        const [cause = ""] = error.message.replace(/wgsl\d+_/g, "").split("\n");
        throw new Refusal(spot?.file ? spot : { file, line: 1 }, cause);
      }
    }
    return { ...linked, file, annotations };
  }
}
