// The shapes of the data that the Python files here write, for checking the scripts with tsc.

type Ref<T> = string & { readonly leadsTo?: T };
type Paged<T> = { rows: T[]; total: number; rest: Ref<T[]> | null };
type Spark = { heights: number[]; step: number };
type Packed = { keys: string; values: string; low: string; high: string; single: string };
type Point = { key: number; value: number; low: number; high: number; single: boolean };

// build.py
interface Home {
  project: string; projectUrl: string | null; commitUrl: string | null;
  colours: [device: string, colour: string][];
  overview: Overview; benchmarks: Ref<BenchmarkRow[]>; timeline: Ref<Timeline>;
}

// overview.py
interface Overview {
  states: Record<string, number>; troubled: number;
  open: Paged<EventRow>; closed: Paged<EventRow>; runners: Paged<RunnerRow>;
  machines: number; commits: number; cases: number; newest: number;
  read: string; leftOut: Paged<[path: string, reason: string]>; warnings: string[];
}
type Named = { hash: string; subject: string };
interface EventRow {
  id: string; state: "new" | "ongoing" | "accepted" | "recovered"; cause: string; confirmed: boolean;
  why: [gain: string, place: string][]; whyCase: string | null;
  explanation: string[]; change: string; values: string; worst: string; device: string | null;
  cases: number; machines: string[]; before: Named; after: Named; commits: number | null;
  time: number; link: string; spark: Spark; series: Ref<Moved[]>;
}
interface Moved extends Runner {
  name: string; old: number; new: number; unit: string; ratio: number | null; recovered: boolean; link: string;
}
interface RunnerRow extends Runner {
  time: number; commit: Named; runs: number; values: number; silent: boolean; troubled: boolean;
  devices: [name: string, software: boolean][]; vanished: [name: string, reason: string][];
  unbuilt: [commit: string, reason: string] | null; newFailures: number;
  failures: Paged<[name: string, since: string, reason: string, isNew: boolean]>;
}

// benchmarks.py
interface BenchmarkRow {
  name: string; unit: string; retired: boolean; cases: number; events: number; spark: Spark;
  labels: string[]; devices: string[]; machines: string[];
  details: Ref<{ source: string; cases: CaseRow[] }>;
}
type CaseRow = { name: string; labels: [name: string, value: string][]; lines: Ref<StoredLine[]>; rival?: true };
interface StoredLine extends Packed {
  runner: number; version: string; live: boolean; rate: [amount: number, unit: string] | null;
  steps: [before: number, after: number, old: number, now: number, worse: boolean][];
  speedups?: Packed;
}

// timeline.py
type Runner = { machine: string; environment: string };
type Fact = [scope: string, key: string, value: string];
type CaseFacts = [name: string, benchmark: string, version: string, unit: string, higherIsBetter: boolean];
interface Values {
  keys: string; values: string; noise: string; chain?: string; level?: string; paired?: string;
  failed: [name: string, reason: string][];
}
type Figures = { key: number; value: number; noise: number; chain: number; level: number; paired: number };
interface Run {
  key: string; runner: number; commit: number; time: number; purpose: string; environment: number;
  software: string[]; changes: string[]; values: Ref<Values>; devices: Ref<DeviceData> | null;
}
interface Timeline {
  commits: (Named & { date: number; tags: string[] })[]; branches: [name: string, commits: number[]][];
  runners: Runner[]; runs: Run[]; environments: Ref<Fact[][]>; cases: Ref<CaseFacts[]>;
}

// devices.py
interface DeviceData {
  devices: DeviceRow[]; panels: Panel[]; speedups: SpeedupPanel[];
  missing: [status: string, device: string, reason: string, cases: string[]][];
}
type DeviceRow = { name: string; available: boolean; software: boolean; about: string; ceilings: [string, string][] };
type Panel = { title: string; benchmark: string; dtype: string; readback: boolean; rateUnit: string; curves: Curve[] };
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
type View = { title: string; content: Child };
interface Column<T> {
  title: string; value(row: T): string | number | null | undefined; show?(row: T): Child;
  number?: boolean; csvOnly?: boolean;
}
type Axes = Map<string, { values: string[]; chosen: string[] }>;
interface Line {
  name: string; label: string; runner: number; colour: string; dash: number[];
  parts: { stored: StoredLine; points: Point[] }[];
}
type ChartSettings = { name: string; unit: string; rate: boolean; log: boolean; byDate: boolean; branch: string };
type Dot = { run: number; x: number; y: number; low: number; high: number; aside: boolean };
interface Trace {
  line: Line; dots: Dot[]; at: Map<number, Dot>; old: boolean; edited: boolean;
  steps: { x: number; old: number; now: number; worse: boolean }[];
}
type Landmark = { x: number; label: string; tone: string };
interface Compared {
  name: string; benchmark: string; unit: string; a?: number; b?: number;
  ratio: number; size: number; note: string; outcome: string;
}

// As much of uPlot as the scripts use
type Box = { left: number; top: number; width: number; height: number };
interface Plot {
  ctx: CanvasRenderingContext2D; bbox: Box; select: Box; cursor: { idx: number | null };
  valToPos(value: number, scale: string, inCanvasPixels?: boolean): number;
  posToVal(position: number, scale: string): number;
  setScale(scale: string, range: { min: number; max: number }): void;
  setCursor(place: Partial<Box>, fireHook: boolean): void;
  setSelect(box: Partial<Box>, fireHook: boolean): void;
  setSize(size: Partial<Box>): void;
  destroy(): void;
}
declare const uPlot: {
  new (options: object, data: (number | null)[][], holder: HTMLElement): Plot;
  tzDate(date: Date, zone: string): Date;
};
