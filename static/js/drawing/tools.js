/** What each tool does between a press and its release. */

import { between, boxOf, contains, distance, enclosed, gap, grow, side, touches } from "./geometry.js";
import { idsOf } from "./scene.js";

/** @import { Gesture, Point, Sample, Thing, Tool } from "./types" */
/** @import { Editor } from "./editor.js" */
/** @import { Stage } from "./stage.js" */
/** @typedef {(editor: Editor, stage: Stage, start: Sample, event: PointerEvent) => Gesture | null} Begin */

/** In CSS pixels: how near counts as on a stroke, and how far a tap may slip. */
const REACH = 8;
export const SLIP = 5;

/** @param {Point[]} points */
const lineThrough = (points) => ({ x: points.map(({ x }) => x), y: points.map(({ y }) => y), dx: 0, dy: 0 });

/**
 * @param {Editor} editor
 * @param {Point} from
 * @param {Point} to
 */
function strokesNear({ scene, view }, from, to = from) {
  const reach = REACH / view.scale;
  const box = grow(between(from, to), reach);
  return scene.drawn.filter((stroke) => touches(box, stroke.box) && gap(stroke, from, to) <= reach);
}

/** The object whose ink is nearest, or else the smallest whose box is there. @type {(editor: Editor, point: Point) => Thing | undefined} */
function thingAt(editor, point) {
  const [nearest] = strokesNear(editor, point).sort((a, b) => gap(a, point) - gap(b, point));
  if (nearest) return editor.scene.holding(nearest.id);
  const holding = editor.scene.things.filter((thing) => contains(thing.box, between(point, point)));
  return holding.sort((a, b) => side(a.box) - side(b.box))[0];
}

/** @type {Begin} */
function pen(editor, stage, start, { pointerType }) {
  if (editor.obstacle) {
    editor.say(editor.obstacle);
    return null;
  }
  const began = editor.link.clock(start.time);
  let samples = [start];
  let room = editor.room;
  const end = () => {
    stage.wipe();
    if (!samples.length) return;
    editor.draw({
      x: samples.map(({ x }) => editor.tidy(x)),
      y: samples.map(({ y }) => editor.tidy(y)),
      t: samples.map(({ time }) => Math.round((began + time - start.time) * 10) / 10),
      p: samples.map(({ pressure }) => Math.round(pressure * 1000) / 1000),
      pointer: ["pen", "touch"].includes(pointerType) ? pointerType : "mouse",
    });
  };
  stage.trace(lineThrough([start]), "ink");
  return {
    move(sample) {
      const last = samples.at(-1);
      if (!last || (last.x === sample.x && last.y === sample.y)) return;
      if (samples.length >= room) {
        // A stroke at the limit is saved, and the line goes on as another.
        end();
        room = editor.room;
        samples = room > 1 ? [last] : [];
        if (!samples.length) return editor.say(editor.obstacle || "This scene is full.");
      }
      samples.push({ ...sample, time: Math.max(sample.time, last.time) });
      stage.trace(lineThrough([last, sample]), "ink");
    },
    end,
    cancel: () => stage.wipe(),
  };
}

/** @type {Begin} */
function eraser(editor, _stage, start) {
  let last = start;
  /** @type {Gesture} */
  const gesture = {
    move(sample) {
      const hit = strokesNear(editor, last, sample).filter(({ id }) => !editor.lifted.has(id));
      for (const { id } of hit) editor.lifted.add(id);
      if (hit.length) editor.changed();
      last = sample;
    },
    end() {
      if (editor.lifted.size) editor.erase([...editor.lifted]);
      gesture.cancel();
    },
    cancel() {
      editor.lifted.clear();
      editor.changed();
    },
  };
  gesture.move(start);
  return gesture;
}

/** @type {Begin} */
export function pan({ view }, stage, start) {
  return {
    move(sample) {
      view.pan((sample.x - start.x) * view.scale, (sample.y - start.y) * view.scale);
      stage.editor.changed();
    },
    end() {},
    cancel() {},
  };
}

/** @type {Begin} */
function select(editor, stage, start, event) {
  const thing = stage.tagged(event) ?? thingAt(editor, start);
  if (thing && event.shiftKey && editor.active && editor.active !== thing) {
    editor.regroup([...editor.active.strokes, ...thing.strokes]);
    return null;
  }
  editor.select(thing);
  if (!thing || editor.locked) return pan(editor, stage, start, event);
  let [dx, dy] = [0, 0];
  const cancel = () => {
    editor.lifted.clear();
    stage.wipe();
    editor.changed();
  };
  return {
    move(sample) {
      if (!editor.lifted.size) {
        if (distance(start, sample) * editor.view.scale < SLIP) return;
        stage.lift(thing);
        editor.lifted = new Set(idsOf(thing.strokes));
        editor.changed();
      }
      [dx, dy] = [sample.x - start.x, sample.y - start.y];
      stage.carry(dx * editor.view.scale, dy * editor.view.scale);
    },
    end() {
      if (editor.lifted.size) editor.move(thing, dx, dy);
      cancel();
    },
    cancel,
  };
}

/** @type {Begin} */
function lasso(editor, stage, start) {
  /** @type {Point[]} */
  const loop = [start];
  return {
    move(sample) {
      const last = loop[loop.length - 1];
      if (distance(last, sample) * editor.view.scale < SLIP) return;
      stage.trace(lineThrough([last, sample]), "accent", 1.5);
      loop.push(sample);
    },
    end() {
      stage.wipe();
      const box = boxOf(lineThrough(loop));
      const inside = editor.scene.drawn.filter((stroke) => touches(box, stroke.box) && enclosed(stroke, loop));
      if (!inside.length) return editor.say("Draw a loop around the strokes that make one object.");
      editor.regroup(inside);
      if (editor.tool === "lasso") editor.use("pen");
    },
    cancel: () => stage.wipe(),
  };
}

/** @type {Begin} */
function suggest(editor, stage, start) {
  let box = between(start, start);
  return {
    move(sample) {
      const [left, top, right, bottom] = (box = between(start, sample));
      stage.wipe();
      stage.trace(
        { x: [left, right, right, left, left], y: [top, top, bottom, bottom, top], dx: 0, dy: 0 },
        "accent",
        1.5,
      );
    },
    end() {
      stage.wipe();
      const tapped = side(box) * editor.view.scale < 2 * SLIP;
      editor.suggest(tapped ? grow(box, usualSide(editor) / 2) : box);
    },
    cancel: () => stage.wipe(),
  };
}

/** The size of a place that was only tapped: that of the scene's median object. @param {Editor} editor */
function usualSide({ scene, view }) {
  const sides = scene.things.map((thing) => side(thing.box)).sort((a, b) => a - b);
  return sides[sides.length >> 1] || side(view.box) / 6;
}

/** @type {Record<Tool, Begin>} */
export const tools = { pen, eraser, select, lasso, suggest };
