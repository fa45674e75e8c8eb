import { Editor } from "../../static/js/drawing/editor.js";
import { FakeTransport, snapshot } from "./fakes.js";

const LIMITS = { pointsPerStroke: 50, pointsPerScene: 60, strokesPerScene: 99, coordinate: 1e4, editsInFlight: 99 };

/** An editor that is connected to a fake server. */
export function open(fields) {
  const server = new FakeTransport();
  const editor = new Editor({ snapshot: snapshot(fields), limits: LIMITS, transport: server });
  server.receive(snapshot(fields));
  return { server, editor };
}
