/** What each tool does between a press and its release. */

import {
  boxBetween,
  boxOf,
  contains,
  distance,
  enclosed,
  grow,
  intersects,
  longestSide,
  strokeDistance,
} from "./geometry.js";
import { widthAt } from "./nib.js";
import { idsOf } from "./scene.js";
import { say } from "./text.js";

/** @import { Gesture, Point, Sample, SceneObject, Tool } from "./types" */
/** @import { Editor } from "./editor.js" */
/** @import { Stage } from "./stage.js" */
/** @typedef {(editor: Editor, stage: Stage, start: Sample, event: PointerEvent) => Gesture | null} StartGesture */

/** In CSS pixels: how near counts as on a stroke, and how far a pointer moves before it drags. */
const HIT_RADIUS = 8;
export const DRAG_THRESHOLD = 5;
/** How far a tap may slide, since a fingertip rolls as it lifts. */
export const TAP_SLIDE = 12;
const GUIDE_WIDTH = 1.5;

/**
 * @param {Editor} editor
 * @param {Point} from
 * @param {Point} to
 */
function strokesNear({ scene, viewport }, from, to = from) {
  const radius = HIT_RADIUS / viewport.scale;
  const box = grow(boxBetween(from, to), radius);
  return scene.drawn.filter((stroke) => intersects(box, stroke.box) && strokeDistance(stroke, from, to) <= radius);
}

/**
 * The object whose ink is nearest, or else the smallest whose box contains the point.
 * @type {(editor: Editor, point: Point) => SceneObject | undefined}
 */
function objectAt(editor, point) {
  const [nearest] = strokesNear(editor, point).sort((a, b) => strokeDistance(a, point) - strokeDistance(b, point));
  if (nearest) return editor.scene.objectOf(nearest.id);
  const containing = editor.scene.objects.filter((object) => contains(object.box, boxBetween(point, point)));
  return containing.sort((a, b) => longestSide(a.box) - longestSide(b.box))[0];
}

/** @type {StartGesture} */
function pen(editor, stage, start, { pointerType }) {
  if (editor.whyCannotDraw) {
    editor.notify(editor.whyCannotDraw);
    return null;
  }
  const began = editor.sync.clock(start.time);
  let samples = [start];
  let pointsLeft = editor.pointsLeft;
  const end = () => {
    stage.clearOverlay();
    if (!samples.length) return;
    editor.draw({
      x: samples.map(({ x }) => editor.roundCoordinate(x)),
      y: samples.map(({ y }) => editor.roundCoordinate(y)),
      t: samples.map(({ time }) => Math.round((began + time - start.time) * 10) / 10),
      p: samples.map(({ pressure }) => Math.round(pressure * 1000) / 1000),
      pointer: ["pen", "touch"].includes(pointerType) ? pointerType : "mouse",
      screen: [screen.width, screen.height, devicePixelRatio],
    });
  };
  /** @param {Sample} sample */
  const show = ({ x, y, pressure }) => nib.add(x, y, widthAt(pointerType, pressure)).flush();
  let nib = stage.overlayNib("ink");
  show(start);
  return {
    move(sample) {
      const last = samples.at(-1);
      if (!last || (last.x === sample.x && last.y === sample.y)) return;
      if (samples.length >= pointsLeft) {
        // A stroke at the limit is saved, and the line goes on as another.
        end();
        pointsLeft = editor.pointsLeft;
        samples = pointsLeft > 1 ? [last] : [];
        if (!samples.length) return editor.notify(editor.whyCannotDraw || say("full"));
        nib = stage.overlayNib("ink");
        show(last);
      }
      samples.push({ ...sample, time: Math.max(sample.time, last.time) });
      show(sample);
    },
    end,
    cancel: () => stage.clearOverlay(),
  };
}

/** @type {StartGesture} */
function eraser(editor, _stage, start) {
  let last = start;
  /** @type {Gesture} */
  const gesture = {
    move(sample) {
      const hit = strokesNear(editor, last, sample).filter(({ id }) => !editor.hiddenStrokes.has(id));
      for (const { id } of hit) editor.hiddenStrokes.add(id);
      if (hit.length) editor.changed();
      last = sample;
    },
    end() {
      if (editor.hiddenStrokes.size) editor.erase([...editor.hiddenStrokes]);
      gesture.cancel();
    },
    cancel() {
      editor.hiddenStrokes.clear();
      editor.changed();
    },
  };
  gesture.move(start);
  return gesture;
}

/** @type {StartGesture} */
export function pan({ viewport }, stage, start) {
  return {
    move(sample) {
      viewport.pan((sample.x - start.x) * viewport.scale, (sample.y - start.y) * viewport.scale);
      stage.editor.changed();
    },
    end() {},
    cancel() {},
  };
}

/** @type {StartGesture} */
function select(editor, stage, start, event) {
  const tagged = stage.taggedObject(event);
  const object = tagged ?? objectAt(editor, start);
  const threshold = tagged || event.pointerType === "touch" ? TAP_SLIDE : DRAG_THRESHOLD;
  if (object && event.shiftKey && editor.active && editor.active !== object) {
    editor.regroup([...editor.active.strokes, ...object.strokes]);
    return null;
  }
  editor.select(object);
  if (!object || editor.locked || !editor.may("move")) return pan(editor, stage, start, event);
  let [dx, dy] = [0, 0];
  const cancel = () => {
    editor.hiddenStrokes.clear();
    stage.clearOverlay();
    editor.changed();
  };
  return {
    move(sample) {
      if (!editor.hiddenStrokes.size) {
        if (distance(start, sample) * editor.viewport.scale < threshold) return;
        stage.copyToOverlay(object);
        editor.hiddenStrokes = new Set(idsOf(object.strokes));
        editor.changed();
      }
      [dx, dy] = [sample.x - start.x, sample.y - start.y];
      stage.moveOverlay(dx * editor.viewport.scale, dy * editor.viewport.scale);
    },
    end() {
      if (editor.hiddenStrokes.size) editor.move(object, dx, dy);
      cancel();
    },
    cancel,
  };
}

/** @type {StartGesture} */
function lasso(editor, stage, start) {
  /** @type {Point[]} */
  const loop = [start];
  const nib = stage.overlayNib("accent").add(start.x, start.y, GUIDE_WIDTH);
  return {
    move(sample) {
      const last = loop[loop.length - 1];
      if (distance(last, sample) * editor.viewport.scale < DRAG_THRESHOLD) return;
      nib.add(sample.x, sample.y, GUIDE_WIDTH).flush();
      loop.push(sample);
    },
    end() {
      stage.clearOverlay();
      const box = boxOf({ x: loop.map(({ x }) => x), y: loop.map(({ y }) => y), dx: 0, dy: 0 });
      const inside = editor.scene.drawn.filter((stroke) => intersects(box, stroke.box) && enclosed(stroke, loop));
      if (!inside.length) return editor.notify(say("empty_loop"));
      editor.regroup(inside);
      if (editor.tool === "lasso") editor.setTool("pen");
    },
    cancel: () => stage.clearOverlay(),
  };
}

/** @type {StartGesture} */
function suggest(editor, stage, start) {
  let box = boxBetween(start, start);
  return {
    move(sample) {
      const [left, top, right, bottom] = (box = boxBetween(start, sample));
      stage.clearOverlay();
      const nib = stage.overlayNib("accent");
      [left, right, right, left, left].forEach((x, i) => nib.add(x, i === 2 || i === 3 ? bottom : top, GUIDE_WIDTH));
      nib.end();
    },
    end() {
      stage.clearOverlay();
      const tapped = longestSide(box) * editor.viewport.scale < TAP_SLIDE;
      editor.suggest(tapped ? grow(box, medianSide(editor) / 2) : box);
    },
    cancel: () => stage.clearOverlay(),
  };
}

/** The size of the box that a tap stands for: that of the scene's median object. @param {Editor} editor */
function medianSide({ scene, viewport }) {
  const sides = scene.objects.map((object) => longestSide(object.box)).sort((a, b) => a - b);
  return sides[sides.length >> 1] || longestSide(viewport.box) / 6;
}

/** @type {Record<Tool, StartGesture>} */
export const tools = { pen, eraser, select, lasso, suggest };
