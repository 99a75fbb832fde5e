// Short names for the types that .ci/browser generates from openapi.yaml, and the page's own.

type Schemas = import("./openapi.js").components["schemas"];
type Level = Schemas["Level"];
type Span = Schemas["Range"];
type Column = Schemas["ColumnSummary"];
type Dataset = Schemas["Dataset"];
type JobRequest = Schemas["Request"];
type Effect = Schemas["Effect"];
type Result = Schemas["Report"];
type Job = Schemas["Job"];
type Graph = Schemas["GraphEdges"];
type Reading = Partial<
  Record<
    keyof NonNullable<import("./openapi.js").operations["upload_dataset"]["parameters"]["query"]>,
    string
  >
>;

type Child = import("preact").ComponentChildren;
/** Draws a screen from its state. It is called again after every change. */
type View = () => Child;
type Path = string[];

/** Everything that the user has entered. The form and the request are both derived from it. */
interface Draft {
  /** The uploaded table, and the options that it was read with. */
  data?: { id: string; name: string; reading: Reading };
  /** The options for reading, as typed. */
  reading: Reading;
  /** Columns and their roles, in the order given. */
  roles: [string, string][];
  /** By control: what was typed or chosen, whether or not the control applies now. */
  answers: Record<string, unknown>;
  /** The settings of an earlier job that no control can show. */
  carried: [Path, unknown][];
  /** An earlier job whose dataset was deleted. It fills the form once its file is chosen again. */
  awaited?: JobRequest;
  /** False for an example or an earlier job as it came, which is not worth setting aside. */
  edited: boolean;
  /** The job that it was run as, if it has not changed since. */
  job?: string;
}

/** Something to mend, and the field of the request that it concerns. */
type Fault = { field?: string; text: string };

interface Description {
  paths: Record<string, { post: { requestBody: { content: Record<string, { example?: object }> } } }>;
}
declare function SwaggerUIBundle(options: object): unknown;
