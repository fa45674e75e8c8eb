/** A websocket that notices a dead link and reconnects by itself. */

const BEAT_MS = 2000;
const FORBIDDEN = 4403;

export class Socket {
  #url;
  #listener;
  /** @type {WebSocket | null} */
  #socket = null;
  #failures = 0;
  #silentBeats = 0;
  /** Doubles after each silence, so that a large message on a slow link gets through in the end. */
  #patience = 3;
  #heart = setInterval(() => this.#beat(), BEAT_MS);
  #retry = 0;
  #stopped = new AbortController();

  /**
   * @param {string} path
   * @param {{message(message: any): void, lost(forGood: boolean): void}} listener
   */
  constructor(path, listener) {
    this.#url = location.origin.replace(/^http/, "ws") + path;
    this.#listener = listener;
    const { signal } = this.#stopped;
    addEventListener("offline", () => this.#lose(), { signal });
    addEventListener("online", () => this.#socket ?? this.#connect(), { signal });
    this.#connect();
  }

  /** Dropped while the link is down. @param {object} message */
  send(message) {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(message));
  }

  stop() {
    this.#stopped.abort();
    clearInterval(this.#heart);
    this.#close();
  }

  #connect() {
    this.#close();
    const socket = (this.#socket = new WebSocket(this.#url));
    socket.onopen = () => this.send({ type: "ping" });
    socket.onclose = ({ code }) => this.#lose(code === FORBIDDEN);
    socket.onmessage = ({ data }) => {
      const message = JSON.parse(data);
      this.#silentBeats = 0;
      if (message.type === "pong") [this.#failures, this.#patience] = [0, 3];
      this.#listener.message(message);
    };
  }

  #close() {
    clearTimeout(this.#retry);
    this.#silentBeats = 0;
    if (!this.#socket) return;
    this.#socket.onopen = this.#socket.onclose = this.#socket.onmessage = null;
    this.#socket.close();
    this.#socket = null;
  }

  #lose(forGood = false) {
    if (forGood) this.stop();
    else {
      this.#close();
      const pause = Math.min(2000, 200 * 2 ** this.#failures++) * (0.5 + Math.random() / 2);
      this.#retry = setTimeout(() => this.#connect(), pause);
    }
    this.#listener.lost(forGood);
  }

  /** Silence is counted in beats, not seconds, because a hidden tab's timers run late. */
  #beat() {
    if (!this.#socket) return;
    if (++this.#silentBeats < this.#patience) return this.send({ type: "ping" });
    this.#patience = Math.min(48, this.#patience * 2);
    this.#lose();
  }
}
