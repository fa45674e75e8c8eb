/** The transport to the server: a websocket that notices a dead connection and reconnects by itself. */

/** @import { Transport, TransportListener } from "./types" */

const HEARTBEAT_MS = 2000;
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
    addEventListener("online", () => this.#socket ?? this.#connect(), { signal });
    this.#connect();
  }

  /** @param {object} message */
  send(message) {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(message));
  }

  close() {
    this.#stopped.abort();
    clearInterval(this.#heartbeatTimer);
    this.#closeSocket();
  }

  #connect() {
    this.#closeSocket();
    const socket = (this.#socket = new WebSocket(this.#url));
    socket.onopen = () => this.send({ type: "ping" });
    socket.onclose = ({ code, reason }) => {
      if (code !== FORBIDDEN) return this.#disconnected();
      this.close();
      this.#listener?.forbidden(reason);
    };
    socket.onmessage = ({ data }) => {
      const message = JSON.parse(data);
      this.#silentBeats = 0;
      if (message.type === "pong") [this.#failures, this.#maxSilentBeats] = [0, 3];
      this.#listener?.message(message);
    };
  }

  #closeSocket() {
    clearTimeout(this.#reconnectTimer);
    this.#silentBeats = 0;
    if (!this.#socket) return;
    this.#socket.onopen = this.#socket.onclose = this.#socket.onmessage = null;
    this.#socket.close();
    this.#socket = null;
  }

  #disconnected() {
    this.#closeSocket();
    const pause = Math.min(2000, 200 * 2 ** this.#failures++) * (0.5 + Math.random() / 2);
    this.#reconnectTimer = setTimeout(() => this.#connect(), pause);
    this.#listener?.lost();
  }

  /** Silence is counted in beats, not seconds, because a hidden tab's timers run late. */
  #heartbeat() {
    if (!this.#socket) return;
    if (++this.#silentBeats < this.#maxSilentBeats) return this.send({ type: "ping" });
    this.#maxSilentBeats = Math.min(48, this.#maxSilentBeats * 2);
    this.#disconnected();
  }
}
