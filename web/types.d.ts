// The parts of openapi.yaml that the page uses.

type Level = number | string | boolean;
type Assignment = Record<string, Level>;
type Span = { lower: number | null; upper: number | null };
type Child = Node | string | false | null | undefined | Child[];

interface Column {
  name: string;
  type: "numeric" | "categorical";
  missing: number;
  distinct: number | null;
  levels: Level[] | null;
  min: number | null;
  max: number | null;
  problem?: string;
}

interface Dataset {
  id: string;
  rows: number;
  columns: Column[];
  notes?: string[];
}

interface JobRequest {
  dataset?: string;
  design: { type: string; instruments?: string[]; mediators?: string[]; graph?: string };
  treatments: string[];
  outcome?: string;
  covariates?: string[];
  at?: Assignment[];
  versus?: Assignment;
  given?: Assignment;
  weight?: string;
  count?: string;
  cluster?: string;
  estimand?: { type: string; value?: Level };
  assume?: Record<string, unknown>;
  confidence?: number;
}

interface Effect {
  at: Assignment;
  status: string;
  bounds: Span | null;
  interval: Span | null;
  outside_data: boolean;
  sharp?: boolean;
}

type Slopes = Record<string, { estimate: number; std_error: number }>;

interface Result {
  method: string;
  route?: string;
  rows_used: number;
  effects: Effect[];
  comparisons: {
    ols?: Slopes;
    two_stage?: Slopes;
    first_stage_f?: Record<string, { robust: number | null }>;
    anderson_rubin?: { robust: Span[] };
  };
  sensitivity?: unknown[];
  assumptions: string[];
  warnings: string[];
  diagnostics: object;
  settings: object;
  version: string;
}

interface Job {
  id: string;
  status: "queued" | "running" | "succeeded" | "failed" | "cancelled";
  progress: { fraction: number };
  created_at: string;
  request: JobRequest;
  result: Result | null;
  error: { detail: string } | null;
}

interface Graph {
  nodes: string[];
  directed: [number, number][];
  bidirected: [number, number][];
}
