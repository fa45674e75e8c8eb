"""The drawing page's websocket, as `docs/protocol.md` describes it."""
