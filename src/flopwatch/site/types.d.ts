// The shapes of the data that the Python files here write, for checking the scripts with tsc.

type Ref<T> = string & { readonly leadsTo?: T };
type Paged<T> = { rows: T[]; total: number; rest: Ref<T[]> | null };
type Spark = { heights: number[]; step: number };
type Packed = { keys: string; values: string; low: string; high: string; single: string };
type Point = { key: number; value: number; low: number; high: number; code: number; single: boolean };
type Direction = "higher" | "lower" | null;

// build.py
type Runner = { machine: string; environment: string; key: string; label: string };
interface Home {
  project: string; projectUrl: string | null; commitUrl: string | null;
  colours: [device: string, colour: string][]; runners: Runner[];
  overview: Overview; benchmarks: Ref<BenchmarkRow[]>; timeline: Ref<Timeline>;
}

// overview.py
interface Overview extends Events {
  runners: RunnerRow[]; commits: number; cases: number; newest: number;
  read: string; leftOut: Paged<[path: string, reason: string]>; warnings: string[];
}
interface RunnerRow {
  hardware: string; time: number; commit: Named | null; runs: number; values: number;
  retired: boolean; broken: boolean; silentFrom: number; failingUntil: number;
  devices: [name: string, software: boolean][]; vanished: [name: string, reason: string][];
  unbuilt: [commit: string, reason: string] | null; newUntil: [time: number, failures: number][];
  failures: Paged<[name: string, since: string, reason: string, newUntil: number, date: number, benchmark: string | null]>;
}

// events.py
interface Events {
  events: Record<"worse" | "changed" | "closed", Paged<EventRow>>; benchmarks: string[]; newUntil: number[];
  members: Ref<Record<string, Member[]>>;
}
type Member = [name: string, runner: number, change: string, values: string, note: string];
type Named = { hash: string; subject: string };
interface EventRow {
  id: string; aliases: string[]; state: "ongoing" | "accepted" | "recovered" | "retired"; newUntil: number;
  kind: "step" | "drift"; directed: boolean; cause: string; confirmed: boolean;
  change: string; values: string; note: string; worst: string; device: string | null; cases: number;
  where: string; before: Named; after: Named; commits: number | null; time: number;
  why: [gain: string, place: string][]; spark: Spark | null; details: Ref<EventDetails>;
}
interface EventDetails {
  explanation: string[]; whyCase: string | null; advice: string[]; acceptance: string | null; series: Moved[];
}
interface Moved {
  name: string; runner: number; old: number; new: number; lasting: number; now: number; unit: string;
  change: string; fate: string; link: string;
}

// benchmarks.py
interface BenchmarkRow {
  name: string; unit: string; retired: boolean; cases: number; spark: Spark;
  labels: string[]; devices: string[]; runners: number[];
  regressed: [name: string, device: string | null, runner: number, events: number[]][];
  details: Ref<{ source: string; cases: CaseRow[] }>;
}
interface CaseRow {
  name: string; labels: [name: string, value: string][]; better: Direction; rival: boolean; stored: Ref<StoredCase>;
}
type StoredCase = { lines: StoredLine[]; failed: [reason: string, runs: number[]][] };
interface StoredLine extends Packed {
  runner: number; version: string; live: boolean; rate: [amount: number, unit: string] | null;
  steps: [before: number, after: number, old: number, now: number, drift: boolean][];
  code?: string; unlinked?: number[];
  speedups?: Packed;
}

// timeline.py
type Fact = [scope: string, key: string, value: string];
type CaseFacts = [name: string, benchmark: string, version: string, unit: string, better: Direction];
interface Values {
  keys: string; values: string; noise: string; chain?: string; level?: string; paired?: string;
  failed: [name: string, reason: string][]; skipped: Ref<[name: string, reason: string][]> | null; quick: number[];
}
type Figures = { key: number; value: number; quick: boolean; noise: number; chain: number; level: number; paired: number };
interface Run {
  key: string; runner: number; commit: number; time: number; purpose: string; environment: number;
  software: string[]; changes: string[]; values: Ref<Values>; devices: Ref<DeviceData> | null;
}
type Commit = Named & { date: number; tags: string[] };
interface Timeline {
  commits: Commit[]; branches: [name: string, commits: number[], depths: (number | null)[]][];
  runs: Run[]; environments: Ref<Fact[][]>; cases: Ref<CaseFacts[]>;
}

// devices.py
interface DeviceData {
  devices: DeviceRow[]; panels: Panel[]; speedups: SpeedupPanel[];
  missing: [status: string, device: string, reason: string, cases: string[]][];
}
type DeviceRow = { name: string; available: boolean; software: boolean; about: string; ceilings: [string, string][] };
interface Panel {
  title: string; benchmark: string; dtype: string; readback: boolean; rateUnit: string; curves: Curve[];
  gaps: [device: string, size: number, reason: string][];
}
type Curve = { device: string; wins: string; points: SizePoint[] };
interface SizePoint {
  size: number; label: string; seconds: number; rate: number;
  share: number | null; bound: string | null; cached: boolean; above: boolean;
}

// speedups.py
interface SpeedupPanel {
  benchmark: string; dtype: string; sizes: string[];
  curves: { device: string; name: string; points: [size: string, ratio: number, low: number, high: number][] }[];
}

// The scripts' own
type Child = Node | string | null | undefined | false | Child[];
type Attributes = Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>;
type Changes = Record<string, string | string[] | null>;
type Visit = { subject: string; scroll: number; open: Set<string> };
type Matcher = (text: string) => boolean;
type View = { title: string; content: Child };
interface Column<T> {
  title: string; value(row: T): string | number | null | undefined; show?(row: T): Child;
  number?: boolean; csvOnly?: boolean;
}
type Axes = Map<string, { values: string[]; chosen: string[] }>;
type Failure = { run: number; reason: string };
interface Line {
  name: string; label: string; runner: number; colour: string; dash: number[];
  parts: { stored: StoredLine; points: Point[] }[]; better: Direction; failed: Failure[];
}
type ChartSettings = { name: string; unit: string; lines: string[]; rate: boolean; log: boolean; byDate: boolean; branch: string };
type Dot = { run: number; x: number; y: number; low: number; high: number; code: number; unlinked: boolean; aside: boolean };
interface Trace {
  line: Line; dots: Dot[]; at: Map<number, Dot>; old: boolean; edited: boolean;
  steps: { x: number; old: number; now: number; tone: string }[]; failures: Map<number, Failure>;
}
type Landmark = { x: number; label: string; tone: string };
interface Compared {
  name: string; benchmark: string; unit: string; a?: number; b?: number;
  ratio: number; size: number; note: string; outcome: string;
}

// As much of uPlot as the scripts use
type Box = { left: number; top: number; width: number; height: number };
interface Plot {
  ctx: CanvasRenderingContext2D; bbox: Box; select: Box; over: HTMLElement; cursor: { idx: number | null };
  valToPos(value: number, scale: string, inCanvasPixels?: boolean): number;
  posToVal(position: number, scale: string): number;
  setScale(scale: string, range: { min: number; max: number }): void;
  setSelect(box: Partial<Box>, fireHook: boolean): void;
  setSize(size: Partial<Box>): void;
  destroy(): void;
}
declare const uPlot: {
  new (options: object, data: (number | null | undefined)[][], holder: HTMLElement): Plot;
  tzDate(date: Date, zone: string): Date;
};
