import assert from "node:assert/strict";
import { test } from "node:test";

import { SocketTransport } from "../../static/js/drawing/socket.js";

/** A transport in a browser whose clock, sockets and `fetch` are the test's. */
function open(t) {
  const world = { sockets: [], probes: 0, reply: { status: 200 } };
  class Socket {
    static OPEN = 1;
    readyState = 1;
    constructor() {
      world.sockets.push(this);
    }
    send() {}
    close() {
      this.readyState = 3;
    }
    hear(type) {
      this.onmessage({ data: JSON.stringify({ type }) });
    }
  }
  const fetch = async () => (world.probes++, world.reply ?? Promise.reject(new TypeError("offline")));
  Object.assign(globalThis, { WebSocket: Socket, fetch, location: { origin: "http://x" }, addEventListener() {} });
  t.mock.timers.enable({ apis: ["setTimeout", "setInterval"] });
  world.transport = new SocketTransport("scene");
  world.transport.open({ message() {}, lost() {} });
  world.pass = async (seconds) => {
    for (let step = 0; step < seconds * 4; step++) {
      t.mock.timers.tick(250);
      await new Promise(setImmediate);
    }
  };
  return world;
}

test("after a failure no socket is opened until the server answers a fetch", async (t) => {
  const world = open(t);
  world.sockets[0].onclose({ code: 1006 });
  for (const reply of [null, { status: 502 }]) {
    Object.assign(world, { reply, probes: 0 });
    await world.pass(10);
    assert.deepEqual([world.sockets.length, world.probes > 2], [1, true]);
  }
  world.reply = { status: 200 };
  await world.pass(3);
  assert.equal(world.sockets.length, 2);
});

test("a probe that hangs is given up, and one that ends after closing opens nothing", async (t) => {
  const world = open(t);
  let answer;
  world.reply = new Promise((resolve) => (answer = resolve));
  world.sockets[0].onclose({ code: 1006 });
  await world.pass(12);
  world.transport.close();
  answer({ status: 200 });
  await world.pass(20);
  assert.deepEqual([world.probes, world.sockets.length], [2, 1]);
});

test("a scene that takes a minute arrives in the end, and is then waited for at once", async (t) => {
  const world = open(t);
  let socket;
  for (let tries = 0; socket?.readyState !== 1; tries++) {
    assert.ok(tries < 5);
    socket = world.sockets.at(-1);
    socket.onopen();
    for (let waited = 0; waited < 60 && socket === world.sockets.at(-1); waited++) await world.pass(1);
  }
  for (const type of ["scene", "pong"]) socket.hear(type);
  world.transport.send({ type: "sync" });
  await world.pass(60);
  socket.hear("scene");
  await world.pass(7);
  assert.equal(socket.readyState, 3, "other silence is still noticed quickly");
});
