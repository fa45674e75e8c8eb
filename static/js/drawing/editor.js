/** What can be done to a scene, within its rules. It knows nothing of the page, which listens for `change`. */

import { count } from "./dom.js";
import { around, clamp, contains } from "./geometry.js";
import { Link } from "./sync.js";
import { noteManual, wasManual } from "./outbox.js";
import { idsOf, Scene } from "./scene.js";
import { View } from "./viewport.js";

/** @import { Box, Change, Guess, Limits, Line, Snapshot, Stroke, Thing, Tool } from "./types" */

export class Editor extends EventTarget {
  scene = new Scene();
  view = new View();
  /** @type {Tool} */
  tool = "pen";
  /** Whether new strokes are left loose, for the server to group. */
  automatic;
  /** Set once a pen is seen: a touch is then taken for a resting palm. */
  penOnly = false;
  /** The object that new strokes join. @type {string | null} */
  target = null;
  /** A stroke of the object that the panel and the keys act on. @type {string | null} */
  selected = null;
  /** Strokes that a gesture is erasing or carrying. @type {Set<string>} */
  lifted = new Set();
  /** The place asked about; its ranking is undefined until the answer comes, and null if none does. @type {{box: Box, ranking?: Guess[] | null} | null} */
  place = null;
  /** @type {Change[][]} */
  past = [];
  /** @type {Change[][]} */
  future = [];
  #named = 0;

  /**
   * @param {Snapshot} snapshot
   * @param {Limits} limits
   */
  constructor(snapshot, limits) {
    super();
    this.id = snapshot.id;
    this.rules = snapshot.rules;
    this.limits = limits;
    this.sheetWidth = snapshot.width;
    this.automatic = this.rules.grouping && !this.rules.prompt && !wasManual(snapshot.id);
    this.link = new Link(snapshot.id, limits.editsInFlight, {
      scene: (latest, edits) => {
        this.rules = latest.rules;
        this.scene.load(latest);
        for (const edit of edits) this.scene.apply(edit.changes);
      },
      labels: (objects) => this.scene.rank(objects),
      refused: (reason) => {
        this.past = [];
        this.future = [];
        this.say(`That was not saved. ${reason}`);
      },
      changed: () => this.changed(),
    });
    this.link.adopt(snapshot);
    this.#follow(this.scene.drawn.at(-1));
  }

  changed() {
    this.dispatchEvent(new Event("change"));
  }

  /** @param {string} text */
  say(text) {
    this.dispatchEvent(new CustomEvent("say", { detail: text }));
  }

  get locked() {
    return this.scene.submitted || this.link.state === "forbidden";
  }

  get active() {
    return this.scene.holding(this.selected);
  }

  get inkBox() {
    return this.scene.things.length ? around(this.scene.things) : null;
  }

  /** Whether workers can be expected to answer. */
  get live() {
    return this.link.state !== "lost" && this.link.state !== "forbidden" && !this.link.labelsPaused;
  }

  /** How many points the next stroke may have. */
  get room() {
    if (this.scene.strokes.size >= this.limits.strokesPerScene) return 0;
    return Math.min(this.limits.pointsPerStroke, this.limits.pointsPerScene - this.scene.points);
  }

  /** Why no stroke can be drawn now, or "". */
  get obstacle() {
    if (this.room < 1) return "This scene is full: it cannot take more strokes.";
    const { things } = this.scene;
    if (this.automatic || this.rules.prompt || things.length < this.rules.max_objects) return "";
    if (things.some((thing) => thing.key !== null && thing.key === this.target)) return "";
    return `This scene takes at most ${count(this.rules.max_objects, "object")}. Select one to add strokes to it.`;
  }

  /** What stands in the way of submitting, or "". */
  get missing() {
    const { things } = this.scene;
    const { prompt, min_objects: least, max_objects: most } = this.rules;
    const unlabelled = things.filter((thing) => thing.label === null).length;
    if (prompt) return things.length ? "" : "Draw it first.";
    if (things.length > most) return `Remove ${count(things.length - most, "object")}.`;
    const steps = [];
    if (unlabelled) steps.push(`label ${count(unlabelled, "object")}`);
    if (things.length < least)
      steps.push(`draw ${count(least - things.length, things.length ? "more object" : "object")}`);
    return steps.length ? `To finish, ${steps.join(" and ")}.` : "";
  }

  /** Shows the sheet as it was first seen if all was drawn on that; ink from a file may have any scale. */
  openView() {
    this.view.home(this.sheetWidth);
    const ink = this.inkBox;
    if (ink && (!contains(this.view.box, ink) || this.scene.drawn.some((stroke) => !stroke.pointer)))
      this.view.fit(ink);
  }

  /** Keeps a coordinate within the limit, and no finer than a hundredth of a pixel needs. @param {number} value */
  tidy(value) {
    const digits = clamp(Math.ceil(Math.log10(this.view.scale)) + 2, 0, 100);
    return Number(clamp(value, -this.limits.coordinate, this.limits.coordinate).toFixed(digits));
  }

  #name() {
    return `${this.link.client}-${(++this.#named).toString(36)}`;
  }

  /**
   * @param {Change[]} changes
   * @param {Change[][]} history where their inverse goes
   */
  #commit(changes, history) {
    history.push(this.scene.apply(changes));
    this.link.edit(changes);
    this.changed();
  }

  /** @param {Change[]} changes */
  #perform(changes) {
    if (this.locked) return;
    this.future = [];
    this.#commit(changes, this.past);
  }

  /** Selects a stroke's object, and carries on drawing it where that is what one would expect. @param {Stroke} [stroke] */
  #follow(stroke) {
    this.selected = stroke?.id ?? null;
    const key = stroke?.object ?? null;
    if (key !== this.target) this.target = !this.automatic && !this.scene.labels.has(key ?? "") ? key : null;
  }

  /** @param {"past" | "future"} from */
  travel(from) {
    const changes = this.locked ? undefined : this[from].pop();
    if (!changes) return;
    this.#commit(changes, from === "past" ? this.future : this.past);
    const touched = new Set(changes.flatMap((change) => ("strokes" in change ? change.strokes : [])));
    const objects = new Set([...touched].map((id) => this.scene.strokes.get(id)?.object));
    for (const change of changes) if (change.op === "label") objects.add(change.object);
    const drawn = this.scene.drawn.reverse();
    this.#follow(drawn.find((stroke) => touched.has(stroke.id)) ?? drawn.find((stroke) => objects.has(stroke.object)));
  }

  /** @param {Line} line */
  draw(line) {
    const { prompt } = this.rules;
    if (prompt) this.target = this.scene.things[0]?.key ?? this.target;
    if (!this.automatic) this.target ??= this.#name();
    const [id, object] = [this.#name(), this.target];
    /** @type {Change[]} */
    const changes = [{ op: "stroke", id, object, ...line, screen: [screen.width, screen.height, devicePixelRatio] }];
    if (prompt && object && !this.scene.labels.has(object))
      changes.push({ op: "label", object, label: prompt, how: "prompt" });
    this.selected = id;
    this.place = null;
    this.#perform(changes);
  }

  /** @param {string[]} strokes */
  erase(strokes) {
    const rest = this.active?.strokes.find((stroke) => !strokes.includes(stroke.id));
    this.#perform([{ op: "state", strokes, state: "erased" }]);
    this.selected = rest?.id ?? null;
    if (!this.scene.things.some((thing) => thing.key === this.target)) this.target = null;
  }

  /**
   * @param {Thing} thing
   * @param {number} dx
   * @param {number} dy
   */
  move(thing, dx, dy) {
    const { coordinate } = this.limits;
    const [left, top, right, bottom] = thing.box;
    dx = this.tidy(clamp(dx, -coordinate - left, coordinate - right));
    dy = this.tidy(clamp(dy, -coordinate - top, coordinate - bottom));
    this.#perform([...this.#fix(thing).changes, { op: "move", strokes: idsOf(thing.strokes), dx, dy }]);
  }

  /**
   * The changes that make a proposed group an object, which automatic grouping then leaves alone.
   * @param {Pick<Thing, "key" | "strokes">} thing
   * @returns {{object: string, changes: Change[]}}
   */
  #fix({ key, strokes }) {
    const object = key ?? this.#name();
    return { object, changes: key ? [] : [{ op: "group", strokes: idsOf(strokes), object }] };
  }

  /** Makes the active group an object, and returns the active object's key. */
  #fixActive() {
    if (!this.active) return null;
    const { object, changes } = this.#fix(this.active);
    if (changes.length) this.#perform(changes);
    return object;
  }

  /**
   * @param {string | null} label null takes it back
   * @param {string} how
   */
  label(label, how) {
    if (!this.active) return;
    const { object, changes } = this.#fix(this.active);
    if (label !== this.active.label) this.#perform([...changes, { op: "label", object, label, how }]);
    if (label !== null && this.target === object) this.target = null;
    this.changed();
  }

  /** Ends the active object without labelling it. */
  next() {
    this.#fixActive();
    this.select();
    this.use("pen");
  }

  /** New strokes join the active object, until `next`. */
  extend() {
    this.target = this.#fixActive();
    this.use("pen");
  }

  /** Makes these strokes, and no others, one object: a split, a merge or both. @param {Stroke[]} strokes */
  regroup(strokes) {
    if (!strokes.length || this.rules.prompt) return;
    const chosen = new Set(strokes);
    const touched = this.scene.things.filter((thing) => thing.strokes.some((stroke) => chosen.has(stroke)));
    const whole = touched.filter((thing) => thing.strokes.every((stroke) => chosen.has(stroke)));
    if (!whole.length && this.scene.things.length >= this.rules.max_objects) {
      return this.say(`This scene takes at most ${count(this.rules.max_objects, "object")}.`);
    }
    const remainders = touched
      .filter((thing) => !whole.includes(thing))
      .flatMap(({ key, strokes: own }) => this.#fix({ key, strokes: own.filter((one) => !chosen.has(one)) }).changes);
    const labelled = whole.filter((thing) => thing.label !== null).sort((a, b) => b.strokes.length - a.strokes.length);
    const object = labelled[0]?.key ?? this.#name();
    this.#perform([...remainders, { op: "group", strokes: idsOf(strokes), object }]);
    this.target = null;
    this.#follow(strokes.at(-1));
  }

  /** @param {Thing} [thing] */
  select(thing) {
    this.selected = thing?.strokes[0].id ?? null;
    if (thing?.key !== this.target) this.target = null;
    this.place = null;
    this.changed();
  }

  /** @param {Tool} tool */
  use(tool) {
    this.tool = tool;
    this.changed();
  }

  /** @param {boolean} automatic */
  groupAutomatically(automatic) {
    this.automatic = automatic;
    noteManual(this.id, !automatic);
    this.target = null;
    this.changed();
  }

  /** @param {Box} box */
  async suggest(box) {
    this.select();
    /** @type {NonNullable<Editor["place"]>} */
    const place = (this.place = { box: /** @type {Box} */ (box.map((value) => this.tidy(value))) });
    this.use("pen");
    place.ranking = (this.live && (await this.link.ask({ type: "suggest", box: place.box }))?.ranking) || null;
    this.changed();
  }

  /** Locks the scene, behind any unsent edits. Returns whether the server agreed. */
  async submit() {
    if (!this.scene.submitted) this.#perform([{ op: "submit" }]);
    await this.link.whenSettled();
    return this.scene.submitted && !this.link.queue.length;
  }
}
