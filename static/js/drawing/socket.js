/** The transport to the server: a websocket that notices a dead connection and reconnects by itself. */

/** @import { Transport, TransportListener } from "./types" */

const HEARTBEAT_MS = 2000;
const PROBE_MS = 10_000;
const SCENE_BEATS = 6;
const FORBIDDEN = 4403;

/** @implements {Transport} */
export class SocketTransport {
  #url;
  /** @type {TransportListener | undefined} */
  #listener;
  /** @type {WebSocket | null} */
  #socket = null;
  #failures = 0;
  #silentBeats = 0;
  /** Doubles after each timeout, so that a large message on a slow connection gets through in the end. */
  #maxSilentBeats = 3;
  /** The same while the scene is on its way, which may be tens of megabytes with no pong able to pass it. */
  #maxSceneBeats = SCENE_BEATS;
  #awaitsScene = false;
  /** Aborts the probe that is under way. */
  #probing = new AbortController();
  #heartbeatTimer = 0;
  #reconnectTimer = 0;
  #stopped = new AbortController();

  /** @param {string} sceneId */
  constructor(sceneId) {
    this.#url = `${location.origin.replace(/^http/, "ws")}/ws/scenes/${sceneId}`;
  }

  /** @param {TransportListener} listener */
  open(listener) {
    this.#listener = listener;
    this.#heartbeatTimer = setInterval(() => this.#heartbeat(), HEARTBEAT_MS);
    const { signal } = this.#stopped;
    addEventListener("offline", () => this.#disconnected(), { signal });
    addEventListener("online", () => this.#socket ?? this.#probe(), { signal });
    this.#connect();
  }

  /** @param {{type?: string}} message */
  send(message) {
    if (this.#socket?.readyState !== WebSocket.OPEN) return;
    this.#awaitsScene ||= message.type === "sync";
    this.#socket.send(JSON.stringify(message));
  }

  close() {
    this.#stopped.abort();
    clearInterval(this.#heartbeatTimer);
    this.#closeSocket();
  }

  /** Firefox delays a websocket by up to a minute after failed ones, so none is opened until the server answers. */
  async #probe() {
    this.#closeSocket();
    const probing = (this.#probing = new AbortController());
    this.#reconnectTimer = setTimeout(() => this.#disconnected(), PROBE_MS);
    const reply = await fetch(import.meta.url, { method: "HEAD", cache: "no-store", signal: probing.signal }).catch(
      () => null,
    );
    if (probing.signal.aborted) return;
    if (reply && reply.status < 500) this.#connect();
    else this.#disconnected();
  }

  #connect() {
    this.#closeSocket();
    const socket = (this.#socket = new WebSocket(this.#url));
    socket.onopen = () => {
      this.#awaitsScene = true;
      this.send({ type: "ping" });
    };
    socket.onclose = ({ code, reason }) => {
      if (code !== FORBIDDEN) return this.#disconnected();
      this.close();
      this.#listener?.forbidden(reason);
    };
    socket.onmessage = ({ data }) => {
      const message = JSON.parse(data);
      if (message.type === "scene")
        [this.#awaitsScene, this.#maxSceneBeats] = [false, SCENE_BEATS + 2 * this.#silentBeats];
      this.#silentBeats = 0;
      if (message.type === "pong") [this.#failures, this.#maxSilentBeats] = [0, 3];
      this.#listener?.message(message);
    };
  }

  #closeSocket() {
    clearTimeout(this.#reconnectTimer);
    this.#probing.abort();
    this.#awaitsScene = false;
    this.#silentBeats = 0;
    if (!this.#socket) return;
    this.#socket.onopen = this.#socket.onclose = this.#socket.onmessage = null;
    this.#socket.close();
    this.#socket = null;
  }

  #disconnected() {
    this.#closeSocket();
    const pause = Math.min(2000, 200 * 2 ** this.#failures++) * (0.5 + Math.random() / 2);
    this.#reconnectTimer = setTimeout(() => this.#probe(), pause);
    this.#listener?.lost();
  }

  /** Silence is counted in beats, not seconds, because a hidden tab's timers run late. */
  #heartbeat() {
    if (!this.#socket) return;
    const patience = this.#awaitsScene ? this.#maxSceneBeats : this.#maxSilentBeats;
    if (++this.#silentBeats < patience) return this.send({ type: "ping" });
    if (this.#awaitsScene) this.#maxSceneBeats = Math.min(400, patience * 2);
    else this.#maxSilentBeats = Math.min(48, patience * 2);
    this.#disconnected();
  }
}
