"""What browsers and programs talk to: views, forms, the websocket consumer and the JSON API."""
