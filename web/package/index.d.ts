/** A model in memory. `files` holds its external data, by the path that the model gives. */
export interface ModelFiles {
  name?: string;
  bytes: Uint8Array;
  files?: Record<string, Uint8Array>;
}

/** A path, the bytes of a file, or several files. */
export type Model = string | Uint8Array | ModelFiles;

/** A number, or a formula of the symbols in Python's syntax, such as `"(height + 31) // 32"`. */
export type Size = number | string;

/** Any other key is the command-line option of that name: `inlineFunctions` is `--inline-functions`. */
export interface Options {
  /** Pins or limits symbols, ends included: `{ batch: 1, seq: [1, 512], past: [null, 9] }`. */
  dims?: Record<string, number | [number | null, number | null]>;
  /** Replaces inputs' types: `{ x: "[batch,3,h,w]" }`. A list of names cuts the graph there. */
  inputs?: Record<string, string> | string[];
  /** Facts about the symbols: `"height % 32 == 0"`. */
  assume?: string | string[];
  [option: string]: unknown;
}

export interface WriteOptions extends Options {
  /** The name of the result, after which its external data is named. */
  output?: string;
}

export interface Condition {
  condition: string;
  node: string;
  operator?: string;
  reason?: string;
}

export interface Value {
  dtype: string | null;
  /** Null if the rank is unknown. */
  shape: (Size | null)[] | null;
  [member: string]: unknown;
}

/** Each answer is the object that the command line prints with `--json`. */
export interface Analysis {
  symbols: Record<string, { min: Size | null; max: Size | null; kind: "input" | "data" }>;
  requires: Condition[];
  assumes: Condition[];
  inputs: string[];
  outputs: string[];
  values: Record<string, Value>;
  warnings: string[];
}

export interface Verdict {
  outcome: "runs" | "fails" | "depends";
  accepted?: Record<string, { min: number; max: number | null; step: number }>;
  [member: string]: unknown;
}

export interface Bounds extends Analysis {
  peak_bytes: number | null;
  arena_bytes: number | null;
  total_bytes: number | null;
}

export interface Cost {
  macs: Size | null;
  parameters: Size | null;
  weight_bytes: Size | null;
  peak_bytes: Size | null;
  [member: string]: unknown;
}

/** A result. It can be given to another function as its model. */
export interface Written extends Required<ModelFiles> {
  /** What the command line prints, on standard output and standard error. */
  summary: string;
  warnings: string;
}

export class ShapecError extends Error {
  /** 1: the graph cannot run, or the job is refused. 2: a bad option or file. 3: a limit was hit. */
  readonly status: 1 | 2 | 3;
}

export function infer(model: Model, options?: Options): Promise<Analysis>;
export function check(model: Model, options?: Options): Promise<Verdict>;
export function bound(model: Model, options?: Options): Promise<Bounds>;
export function cost(model: Model, options?: Options): Promise<Cost>;
/** The model with the derived shapes written in it. */
export function annotate(model: Model, options?: WriteOptions): Promise<Written>;
export function specialize(model: Model, options?: WriteOptions): Promise<Written>;
export function simplify(model: Model, options?: WriteOptions): Promise<Written>;
export function generalize(model: Model, options?: WriteOptions): Promise<Written>;
/** The report, as one HTML file. */
export function report(model: Model, options?: WriteOptions): Promise<Written>;
