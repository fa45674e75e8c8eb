/** The shapes of docs/protocol.md, and the page's own. */

export type Point = { x: number; y: number };
/** Left, top, right, bottom. */
export type Box = [number, number, number, number];
export type StrokeState = "drawn" | "erased" | "undone";
export type Guess = { label: string; probability: number; provisional?: boolean };
export type Reason = { text: string; effect: number; strokes: string[] };

/** A stroke's points as they were drawn. */
export type RawStroke = { x: number[]; y: number[]; t: number[] | null; p: number[] | null; pointer: string };
export type StoredStroke = RawStroke & {
  id: string;
  object: string | null;
  dx: number;
  dy: number;
  state: StrokeState;
};
/** `box` includes the offset, and is replaced when the stroke moves. */
export type Stroke = StoredStroke & { box: Box };

export type Change =
  | ({ op: "stroke"; id: string; object: string | null; screen: number[] } & RawStroke)
  | { op: "state"; strokes: string[]; state: StrokeState }
  | { op: "move"; strokes: string[]; dx: number; dy: number }
  | { op: "group"; strokes: string[]; object: string | null }
  | { op: "label"; object: string; label: string | null; how: string }
  | { op: "start"; t: number }
  | { op: "submit"; t?: number };
export type Edit = { type: "edit"; client: string; seq: number; changes: Change[] };

/** What a scene allows. It comes in the `scene` message. */
export type Rules = {
  vocabulary: string[];
  live_labels: boolean;
  grouping: boolean;
  prompt: string;
  min_objects: number;
  max_objects: number;
  one_object: boolean;
  labelling: "required" | "optional" | "off";
  own_labels: boolean;
  display_names: Record<string, string>;
  tools: ("undo" | "eraser" | "move")[];
  min_ink: number;
  seconds: number | null;
  underlay: string;
  children: boolean;
};
export type Snapshot = {
  id: string;
  revision: number;
  clock: number;
  deadline: number | null;
  width: number | null;
  height: number | null;
  submitted: boolean;
  rules: Rules;
  clients: Record<string, number>;
  strokes: StoredStroke[];
  labels: Record<string, string>;
};
export type Prediction = {
  object: string | null;
  strokes: string[];
  ranking: Guess[];
  network: Guess | null;
  unsure?: boolean;
  look?: "first" | "second";
};
/** Sentences by key. One with a count has a form for each of a few counts. */
export type Texts = Record<string, string | Record<string, string>>;
export type Limits = Record<
  | "pointsPerStroke"
  | "pointsPerScene"
  | "strokesPerScene"
  | "objectsPerScene"
  | "coordinate"
  | "editsInFlight"
  | "uploadBytes",
  number
>;

/**
 * Carries the protocol's messages for one scene. It answers later, never from within `open` or `send`, and each
 * connection begins with a `scene` message.
 */
export type Transport = {
  open(listener: TransportListener): void;
  /** The message is dropped while the connection is down. */
  send(message: object): void;
  close(): void;
};
export type TransportListener = {
  message(message: any): void;
  /** The connection broke, and the transport is reconnecting. */
  lost(): void;
  /** The server closed the scene to this browser, and the transport has stopped. */
  forbidden(reason: string): void;
};

export type EditorOptions = {
  /** The `scene` message to start from, which holds the rules. */
  snapshot: Snapshot;
  limits: Limits;
  transport: Transport;
  /** Where unanswered edits outlive the page. By default they are only in memory. */
  storage?: Storage | null;
};

/** An object as the page shows it. One without a `key` is a proposed group of loose strokes. */
export type SceneObject = {
  key: string | null;
  strokes: Stroke[];
  box: Box;
  label: string | null;
  prediction: Prediction | null;
  /** Whether its strokes differ from those that the prediction was made for. */
  outdated: boolean;
};

export type Tool = "pen" | "eraser" | "select" | "lasso" | "suggest";
/** A pointer's position in scene units, with its event's time stamp and pressure. */
export type Sample = Point & { time: number; pressure: number };
/** What a tool does between a press and its release. `cancel` leaves the scene as it was. */
export type Gesture = { move(sample: Sample): void; end(): void; cancel(): void };
