/** The operations on a scene, within its rules. It does not touch the DOM: the page listens for its events. */

import { clamp, contains, unionBox } from "./geometry.js";
import { ConfirmedGuesses } from "./guesses.js";
import { Outbox } from "./outbox.js";
import { idsOf, Scene } from "./scene.js";
import { Sync } from "./sync.js";
import { pluralise } from "./text.js";
import { Viewport } from "./viewport.js";

/** @import { Box, Change, EditorOptions, Guess, RawStroke, SceneObject, Stroke, Tool } from "./types" */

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
    this.autoGrouping = this.rules.grouping && !this.rules.prompt && !this.#outbox.manualGrouping;
    this.sync = new Sync(transport, this.#outbox, limits.editsInFlight, {
      scene: (latest, edits) => {
        this.rules = latest.rules;
        this.scene.load(latest);
        for (const edit of edits) this.scene.apply(edit.changes);
      },
      labels: (predictions) => this.scene.setPredictions(predictions),
      refused: (reason, { changes }) => {
        // The history may build on the refused edit, unless that was a submission.
        if (!changes.some(({ op }) => op === "submit")) [this.undoStack, this.redoStack] = [[], []];
        this.notify(`That was not saved. ${reason}`);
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
    return this.scene.submitted || this.sync.state === "forbidden";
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

  /** The best labels for the active object or the prompted drawing. */
  get guesses() {
    const object = this.rules.prompt ? this.scene.objects[0] : this.active;
    if (!object) return [];
    if (object.label !== null && !this.rules.prompt) return this.#confirmedGuesses.of(object);
    return this.predictionOf(object)?.ranking ?? [];
  }

  get inkBox() {
    return this.scene.objects.length ? unionBox(this.scene.objects) : null;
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
    if (this.pointsLeft < 1) return "This scene is full: it cannot take more strokes.";
    const { objects } = this.scene;
    if (this.autoGrouping || this.rules.prompt || objects.length < this.rules.max_objects) return "";
    if (objects.some((object) => object.key !== null && object.key === this.target)) return "";
    return `This scene takes at most ${pluralise(this.rules.max_objects, "object")}. Select one to add strokes to it.`;
  }

  /** Why the scene cannot be submitted now, or "". */
  get whyCannotSubmit() {
    const { objects } = this.scene;
    const { prompt, min_objects: min, max_objects: max } = this.rules;
    const unlabelled = objects.filter((object) => object.label === null).length;
    if (prompt) return objects.length ? "" : "Draw it first.";
    if (objects.length > max) return `Remove ${pluralise(objects.length - max, "object")}.`;
    const steps = [];
    if (unlabelled) steps.push(`label ${pluralise(unlabelled, "object")}`);
    if (objects.length < min)
      steps.push(`draw ${pluralise(min - objects.length, objects.length ? "more object" : "object")}`);
    return steps.length ? `To finish, ${steps.join(" and ")}.` : "";
  }

  /** Shows the default area, or fits the ink if some lies outside it or came from a file, which may have any scale. */
  resetViewport() {
    this.viewport.home(this.sceneWidth);
    const ink = this.inkBox;
    if (ink && (!contains(this.viewport.box, ink) || this.scene.drawn.some((stroke) => !stroke.pointer)))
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

  /** @param {RawStroke & {screen: number[]}} stroke */
  draw(stroke) {
    if (this.rules.prompt) this.target = this.scene.objects[0]?.key ?? this.target;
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
    if (!strokes.length || this.rules.prompt || this.locked) return;
    const chosen = new Set(strokes);
    const touched = this.scene.objects.filter((object) => object.strokes.some((stroke) => chosen.has(stroke)));
    const whole = touched.filter((object) => object.strokes.every((stroke) => chosen.has(stroke)));
    if (!whole.length && this.scene.objects.length >= this.rules.max_objects) {
      return this.notify(`This scene takes at most ${pluralise(this.rules.max_objects, "object")}.`);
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
    const [kept, ...dropped] = new Set(labelled.map(({ label }) => `“${label}”`));
    if (dropped.length) {
      const names = new Intl.ListFormat("en").format(dropped);
      this.notify(`Joined as ${kept}, which drops ${names}. Undo separates them again.`);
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

  /**
   * The changes that make all the ink one object, labelled with the prompt. They go with the submission because the
   * server stores the model's ranking at the moment of labelling. Two tabs may each have begun an object.
   * @returns {Change[]}
   */
  #labelWithPrompt() {
    const { prompt } = this.rules;
    const { objects, drawn } = this.scene;
    if (!prompt || !objects.length) return [];
    const labelled = objects.find((object) => object.label === prompt);
    const key = (labelled ?? objects[0]).key ?? this.#newId();
    /** @type {Change[]} */
    const changes = [];
    if (drawn.some(({ object }) => object !== key)) changes.push({ op: "group", strokes: idsOf(drawn), object: key });
    if (!labelled) changes.push({ op: "label", object: key, label: prompt, how: "prompt" });
    return changes;
  }

  /** Submits the scene after any unsent edits. Returns whether the server agreed. */
  async submit() {
    // It cannot be undone, so it stays out of the history.
    if (!this.locked) this.#commit([...this.#labelWithPrompt(), { op: "submit" }], []);
    await this.sync.whenSettled();
    return this.finished;
  }
}
