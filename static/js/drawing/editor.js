/** The operations on a scene, within its rules. It does not touch the DOM: the page listens for its events. */

import { clamp, contains, unionBox } from "./geometry.js";
import { ConfirmedGuesses, guessesOf } from "./guesses.js";
import { Outbox } from "./outbox.js";
import { canLabel, isOneObject, lackOf } from "./rules.js";
import { idsOf, Scene } from "./scene.js";
import { Sync } from "./sync.js";
import { listOf, say } from "./text.js";
import { DEFAULT_WIDTH, Viewport } from "./viewport.js";

/** @import { Box, Change, EditorOptions, Guess, Prediction, RawStroke, Rules, SceneObject, Stroke, Tool } from "./types" */

/**
 * Its events:
 * - `change`: anything that the page shows may have changed.
 * - `notice`: `detail` is a message for the person drawing.
 * - `forbidden`: the server closed the scene to this browser, and `detail` is its reason.
 */
export class Editor extends EventTarget {
  scene = new Scene();
  viewport = new Viewport();
  /** @type {Tool} */
  tool = "pen";
  /** Whether new strokes are left loose, for the server to group. */
  autoGrouping;
  /** Set once a pen is seen: a touch is then taken for a resting palm. */
  penOnly = false;
  /** The object that new strokes join. @type {string | null} */
  target = null;
  /** A stroke of the object that the panel and the keys act on. @type {string | null} */
  selected = null;
  /** Strokes left off the ink layer because a gesture is erasing or dragging them. @type {Set<string>} */
  hiddenStrokes = new Set();
  /**
   * The "What belongs here?" box. Its ranking is undefined until the answer comes, and null if none does.
   * @type {{box: Box, ranking?: Guess[] | null} | null}
   */
  suggestion = null;
  /** @type {Change[][]} */
  undoStack = [];
  /** @type {Change[][]} */
  redoStack = [];
  /** The reason that the server gave for closing the scene to this browser. */
  closedReason = "";
  /** Whether the deadline has ended the drawing. */
  timeUp = false;
  /** The image under the ink. A scene without one counts as showing it. @type {"loading" | "shown" | "failed"} */
  underlay;
  #choosing = false;
  /** A second look that waits while the first is being chosen from. @type {Prediction[] | null} */
  #heldLabels = null;
  #confirmedGuesses = new ConfirmedGuesses(this);
  #idCount = 0;
  #outbox;

  /** @param {EditorOptions} options */
  constructor({ snapshot, limits, transport, storage = null }) {
    super();
    this.#outbox = new Outbox(snapshot.id, storage);
    this.rules = snapshot.rules;
    this.limits = limits;
    this.sceneWidth = snapshot.width;
    /** The place of the underlay. @type {Box | null} */
    this.underlayBox = this.rules.underlay
      ? [0, 0, snapshot.width ?? DEFAULT_WIDTH, snapshot.height ?? DEFAULT_WIDTH]
      : null;
    this.underlay = this.rules.underlay ? "loading" : "shown";
    this.autoGrouping = this.rules.grouping && !isOneObject(this.rules) && !this.#outbox.manualGrouping;
    this.sync = new Sync(transport, this.#outbox, limits.editsInFlight, {
      scene: (latest, edits) => {
        this.rules = latest.rules;
        this.scene.load(latest);
        for (const edit of edits) this.scene.apply(edit.changes);
      },
      labels: (predictions, again) => {
        this.#heldLabels = again && this.#choosing ? predictions : null;
        if (!this.#heldLabels) this.scene.setPredictions(predictions);
      },
      refused: (reason, { changes }) => {
        // The history may build on the refused edit, unless that was a submission.
        const submitting = changes.some(({ op }) => op === "submit");
        if (!submitting) [this.undoStack, this.redoStack] = [[], []];
        this.notify(
          // A submit that is refused has lost nothing, and its reason says all.
          submitting && reason ? reason : say(reason ? "not_saved_because" : "not_saved", { reason }),
        );
      },
      forbidden: (reason) => {
        this.closedReason = reason;
        this.changed();
        this.dispatchEvent(new CustomEvent("forbidden", { detail: reason }));
      },
      changed: () => this.changed(),
    });
    this.sync.loadSnapshot(snapshot);
    this.#selectStroke(this.scene.drawn.at(-1));
  }

  changed() {
    this.#confirmedGuesses.refresh();
    this.dispatchEvent(new Event("change"));
  }

  /** @param {string} text */
  notify(text) {
    this.dispatchEvent(new CustomEvent("notice", { detail: text }));
  }

  get locked() {
    return this.scene.submitted || this.sync.state === "forbidden" || this.waiting || this.timeUp;
  }

  /** In milliseconds, by the server's clock. It is infinite while there is no deadline. */
  get timeLeft() {
    return Math.max(0, (this.scene.deadline ?? Infinity) - this.sync.clock(performance.now()));
  }

  /** Whether the time for drawing has yet to begin. */
  get waiting() {
    const { seconds } = this.rules;
    return !!seconds && !this.scene.submitted && this.timeLeft > seconds * 1000;
  }

  /** Starts the clock. It cannot be undone, so it stays out of the history. */
  start() {
    this.#commit([{ op: "start", t: Math.floor(this.sync.clock(performance.now())) }], []);
  }

  runOut() {
    this.timeUp = true;
    this.changed();
  }

  /** @param {Rules["tools"][number]} tool */
  may(tool) {
    return this.rules.tools.includes(tool);
  }

  /** What the page calls a label. @param {string} label */
  nameOf(label) {
    const names = this.rules.display_names;
    return Object.hasOwn(names, label) ? names[label] : label;
  }

  /** While someone is about to pick a guess, the guesses change only if the scene does. @param {boolean} choosing */
  setChoosing(choosing) {
    this.#choosing = choosing;
    if (choosing || !this.#heldLabels) return;
    this.scene.setPredictions(this.#heldLabels);
    this.#heldLabels = null;
    this.changed();
  }

  /** Whether the server has accepted the submission. */
  get finished() {
    return this.scene.submitted && this.sync.settled && this.sync.state !== "forbidden";
  }

  get active() {
    return this.scene.objectOf(this.selected);
  }

  /** Whether new strokes join the active object. */
  get addingToActive() {
    return this.target !== null && this.target === this.active?.key;
  }

  /**
   * What the model makes of an object. An outdated prediction stands in only while a new one is on its way.
   * @param {SceneObject} object
   */
  predictionOf(object) {
    return this.rules.live_labels && (this.labelsAvailable || !object.outdated) ? object.prediction : null;
  }

  /** The object that the guesses on show are for: the active one, or the whole drawing. */
  get #guessed() {
    return isOneObject(this.rules) ? this.scene.objects[0] : this.active;
  }

  get guesses() {
    const object = this.#guessed;
    if (!object) return [];
    if (object.label !== null && canLabel(this.rules)) return this.#confirmedGuesses.of(object);
    return guessesOf(this.predictionOf(object));
  }

  /** Whether the model thinks that none of its guesses fits. */
  get unsure() {
    const object = this.#guessed;
    return Boolean(object?.label === null && this.predictionOf(object)?.unsure);
  }

  /** The box around the ink and the underlay. */
  get contentBox() {
    const boxes = this.underlayBox ? [...this.scene.objects, { box: this.underlayBox }] : this.scene.objects;
    return boxes.length ? unionBox(boxes) : null;
  }

  /** Whether workers can be expected to answer. */
  get labelsAvailable() {
    return this.sync.state !== "lost" && this.sync.state !== "forbidden" && !this.sync.labelsPaused;
  }

  /** How many points the next stroke may have. */
  get pointsLeft() {
    if (this.scene.strokes.size >= this.limits.strokesPerScene) return 0;
    return Math.min(this.limits.pointsPerStroke, this.limits.pointsPerScene - this.scene.points);
  }

  /** Why no stroke can be drawn now, or "". */
  get whyCannotDraw() {
    if (this.pointsLeft < 1) return say("full");
    const { objects } = this.scene;
    if (this.autoGrouping || !canLabel(this.rules) || objects.length < this.rules.max_objects) return "";
    if (objects.some((object) => object.key !== null && object.key === this.target)) return "";
    return say("most_objects", { count: this.rules.max_objects });
  }

  /** What keeps the scene from being submitted now. Once time is up, nothing does. */
  get lack() {
    return this.scene.submitted || this.timeUp ? null : lackOf(this.rules, this.scene.objects);
  }

  /** Shows the default area, or fits the ink if some lies outside it or came from a file, which may have any scale. */
  resetViewport() {
    this.viewport.home(this.sceneWidth);
    const ink = this.contentBox;
    if (
      ink &&
      (this.underlayBox || !contains(this.viewport.box, ink) || this.scene.drawn.some((stroke) => !stroke.pointer))
    )
      this.viewport.fit(ink);
  }

  /** Clamps a coordinate to the limit, and rounds it to about a hundredth of a pixel. @param {number} value */
  roundCoordinate(value) {
    const digits = clamp(Math.ceil(Math.log10(this.viewport.scale)) + 2, 0, 100);
    return Number(clamp(value, -this.limits.coordinate, this.limits.coordinate).toFixed(digits));
  }

  #newId() {
    return `${this.sync.client}-${(++this.#idCount).toString(36)}`;
  }

  /**
   * @param {Change[]} changes
   * @param {Change[][]} history where their inverse goes
   */
  #commit(changes, history) {
    history.push(this.scene.apply(changes));
    this.sync.edit(changes);
    this.changed();
  }

  /** @param {Change[]} changes */
  #perform(changes) {
    if (this.locked) return;
    this.redoStack = [];
    this.#commit(changes, this.undoStack);
  }

  /**
   * Selects a stroke's object. With manual grouping, new strokes join it unless it is labelled.
   * @param {Stroke} [stroke]
   */
  #selectStroke(stroke) {
    this.selected = stroke?.id ?? null;
    const key = stroke?.object ?? null;
    if (key !== this.target) this.target = !this.autoGrouping && !this.scene.labels.has(key ?? "") ? key : null;
  }

  undo() {
    this.#replay(this.undoStack, this.redoStack);
  }

  redo() {
    this.#replay(this.redoStack, this.undoStack);
  }

  /**
   * Applies the top entry of one stack, pushes its inverse on the other, and selects what it changed.
   * @param {Change[][]} from
   * @param {Change[][]} to
   */
  #replay(from, to) {
    const changes = this.locked ? undefined : from.pop();
    if (!changes) return;
    this.#commit(changes, to);
    const touched = new Set(changes.flatMap((change) => ("strokes" in change ? change.strokes : [])));
    const keys = new Set([...touched].map((id) => this.scene.strokes.get(id)?.object));
    for (const change of changes) if (change.op === "label") keys.add(change.object);
    const drawn = this.scene.drawn.reverse();
    this.#selectStroke(drawn.find(({ id }) => touched.has(id)) ?? drawn.find(({ object }) => keys.has(object)));
  }

  /** What was drawn after the deadline is cut off. @param {RawStroke & {screen: number[]}} stroke */
  draw(stroke) {
    const { deadline } = this.scene;
    const end = deadline === null ? -1 : (stroke.t ?? []).findIndex((t) => t > deadline);
    if (!end) return;
    if (end > 0) {
      const { x, y, t, p } = stroke;
      stroke = { ...stroke, x: x.slice(0, end), y: y.slice(0, end), t: t && t.slice(0, end), p: p && p.slice(0, end) };
    }
    if (isOneObject(this.rules)) this.target = this.scene.objects[0]?.key ?? this.target;
    if (!this.autoGrouping) this.target ??= this.#newId();
    const id = this.#newId();
    this.selected = id;
    this.suggestion = null;
    this.#perform([{ op: "stroke", id, object: this.target, ...stroke }]);
  }

  /** @param {string[]} strokes */
  erase(strokes) {
    const rest = this.active?.strokes.find((stroke) => !strokes.includes(stroke.id));
    this.#perform([{ op: "state", strokes, state: "erased" }]);
    this.selected = rest?.id ?? null;
    if (!this.scene.objects.some((object) => object.key === this.target)) this.target = null;
  }

  /**
   * @param {SceneObject} object
   * @param {number} dx
   * @param {number} dy
   */
  move(object, dx, dy) {
    const { coordinate } = this.limits;
    const [left, top, right, bottom] = object.box;
    dx = this.roundCoordinate(clamp(dx, -coordinate - left, coordinate - right));
    dy = this.roundCoordinate(clamp(dy, -coordinate - top, coordinate - bottom));
    this.#perform([...this.#ensureObject(object).changes, { op: "move", strokes: idsOf(object.strokes), dx, dy }]);
  }

  /**
   * The changes that make a proposed group an object, which automatic grouping then leaves alone.
   * @param {Pick<SceneObject, "key" | "strokes">} object
   * @returns {{key: string, changes: Change[]}}
   */
  #ensureObject({ key, strokes }) {
    if (key) return { key, changes: [] };
    key = this.#newId();
    return { key, changes: [{ op: "group", strokes: idsOf(strokes), object: key }] };
  }

  /** Makes the active group an object, and returns the active object's key. */
  #ensureActiveObject() {
    if (!this.active) return null;
    const { key, changes } = this.#ensureObject(this.active);
    if (changes.length) this.#perform(changes);
    return key;
  }

  /**
   * @param {string | null} label null clears it
   * @param {string} how
   */
  label(label, how) {
    const { active } = this;
    if (!active) return;
    const guesses = active.label !== null || this.sync.labelsCurrent ? this.guesses : [];
    const { key, changes } = this.#ensureObject(active);
    if (label !== active.label) this.#perform([...changes, { op: "label", object: key, label, how }]);
    // An object's own label has no bearing on its guesses.
    this.#confirmedGuesses.keep(active, guesses);
    if (label !== null && this.target === key) this.target = null;
    this.changed();
  }

  /** Ends the active object without labelling it. */
  next() {
    this.#ensureActiveObject();
    this.select();
    this.setTool("pen");
  }

  /** New strokes join the active object, until `next`. */
  extend() {
    this.target = this.#ensureActiveObject();
    this.setTool("pen");
  }

  /** Makes these strokes, and no others, one object: a split, a merge or both. @param {Stroke[]} strokes */
  regroup(strokes) {
    if (!strokes.length || !canLabel(this.rules) || this.locked) return;
    const chosen = new Set(strokes);
    const touched = this.scene.objects.filter((object) => object.strokes.some((stroke) => chosen.has(stroke)));
    const whole = touched.filter((object) => object.strokes.every((stroke) => chosen.has(stroke)));
    if (!whole.length && this.scene.objects.length >= this.rules.max_objects) {
      return this.notify(say("max_objects", { count: this.rules.max_objects }));
    }
    const remainders = touched
      .filter((object) => !whole.includes(object))
      .map((object) => ({ key: object.key, strokes: object.strokes.filter((stroke) => !chosen.has(stroke)) }))
      .flatMap((remainder) => this.#ensureObject(remainder).changes);
    const labelled = whole.filter(({ label }) => label !== null).sort((a, b) => b.strokes.length - a.strokes.length);
    const key = labelled[0]?.key ?? this.#newId();
    this.#perform([...remainders, { op: "group", strokes: idsOf(strokes), object: key }]);
    this.target = null;
    this.#selectStroke(strokes.at(-1));
    const [kept, ...dropped] = new Set(labelled.map(({ label }) => this.nameOf(label ?? "")));
    if (dropped.length) {
      const names = listOf(dropped.map((label) => say("quoted", { label })));
      this.notify(say(this.may("undo") ? "joined_undo" : "joined", { label: kept, dropped: names }));
    }
  }

  /** @param {SceneObject} [object] */
  select(object) {
    this.selected = object?.strokes[0].id ?? null;
    if (object?.key !== this.target) this.target = null;
    this.suggestion = null;
    this.changed();
  }

  /** @param {Tool} tool */
  setTool(tool) {
    this.tool = tool;
    this.changed();
  }

  /** @param {boolean} autoGrouping */
  setAutoGrouping(autoGrouping) {
    this.autoGrouping = autoGrouping;
    this.#outbox.manualGrouping = !autoGrouping;
    this.target = null;
    this.changed();
  }

  /** @param {Box} box */
  async suggest(box) {
    this.select();
    box = /** @type {Box} */ (box.map((value) => this.roundCoordinate(value)));
    /** @type {NonNullable<Editor["suggestion"]>} */
    const suggestion = (this.suggestion = { box });
    this.setTool("pen");
    const answer = this.labelsAvailable ? await this.sync.ask({ type: "suggest", box }) : null;
    suggestion.ranking = answer?.ranking ?? null;
    this.changed();
  }

  /** The changes that keep the proposed groups as they are on show. @returns {Change[]} */
  #keepProposals() {
    const proposed = this.scene.objects.slice(0, this.limits.objectsPerScene).filter(({ key }) => key === null);
    return proposed.map(({ strokes }) => ({
      op: "group",
      strokes: idsOf(strokes),
      object: `proposed-${this.#newId()}`,
    }));
  }

  /** Submits the scene after any unsent edits. Returns whether the server agreed. */
  async submit() {
    const t = this.sync.clock(performance.now());
    /** @type {Change} */
    const submit = this.scene.deadline === null ? { op: "submit" } : { op: "submit", t };
    // It cannot be undone, so it stays out of the history.
    if (!this.scene.submitted && this.sync.state !== "forbidden") this.#commit([...this.#keepProposals(), submit], []);
    await this.sync.whenSettled();
    return this.finished;
  }
}
