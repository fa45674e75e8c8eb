/** Stand-ins for the server and the browser, and the messages that tests are built from. */

import { addTexts } from "../../static/js/drawing/text.js";

addTexts(JSON.parse(process.env.EDITOR_TEXTS)); // test_node.py gives them, as a page does

/** A transport whose server is the test. */
export class FakeTransport {
  sent = [];
  revision = 0;

  open(listener) {
    this.listener = listener;
  }

  send(message) {
    this.sent.push(structuredClone(message));
  }

  receive(message) {
    this.listener.message(message);
  }

  /** The messages sent since the last call. */
  take() {
    return this.sent.splice(0);
  }

  ack({ client, seq }) {
    this.receive({ type: "ack", client, seq, revision: ++this.revision });
  }

  refuse({ client, seq }, reason) {
    this.receive({ type: "refused", client, seq, revision: this.revision, reason });
  }
}

/** Like `localStorage`, its entries are its own properties. */
export class FakeStorage {
  constructor(entries = {}) {
    Object.assign(this, entries);
  }

  getItem(key) {
    return this[key] ?? null;
  }

  setItem(key, value) {
    this[key] = value;
  }

  removeItem(key) {
    delete this[key];
  }
}

/** A horizontal line, 100 units long. */
export const line = (x = 0, y = 0) => ({ x: [x, x + 100], y: [y, y], t: [0, 9], p: null, pointer: "mouse" });

/** A `line` as a `scene` message has it. */
export const stored = (id, object, x, y) => ({ ...line(x, y), id, object, dx: 0, dy: 0, state: "drawn" });

export const snapshot = ({ rules, ...fields } = {}) => ({
  type: "scene",
  id: "scene",
  revision: 0,
  clock: 0,
  deadline: null,
  width: null,
  height: null,
  submitted: false,
  clients: {},
  strokes: [],
  labels: {},
  rules: {
    vocabulary: ["cat", "dog"],
    live_labels: true,
    grouping: true,
    prompt: "",
    min_objects: 1,
    max_objects: 1000,
    one_object: false,
    labelling: "required",
    own_labels: true,
    display_names: {},
    tools: ["undo", "eraser", "move"],
    min_ink: 0,
    seconds: null,
    underlay: "",
    children: false,
    ...rules,
  },
  ...fields,
});

export const prediction = (object, strokes, label) => ({
  object,
  strokes,
  ranking: [{ label, probability: 0.9 }],
  network: null,
});
