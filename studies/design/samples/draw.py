"""Makes the presets' model-made pictures and sound: `python studies/design/samples/draw.py`."""

import wave
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

HERE = Path(__file__).parent
SIZE = (1200, 800)
RATE = 16_000


def cottage(pen: ImageDraw.ImageDraw) -> None:
    pen.rectangle((0, 0, 1200, 540), "#cfe8fa")
    pen.rectangle((0, 540, 1200, 800), "#8cc269")
    pen.ellipse((980, 60, 1120, 200), "#ffd447")
    pen.rectangle((440, 210, 490, 320), "#7b5b4a")
    pen.rectangle((180, 370, 560, 640), "#f6e7c8")
    pen.polygon((140, 370, 370, 190, 600, 370), "#b8483a")
    pen.rectangle((400, 480, 490, 640), "#5a7fa8")
    pen.rectangle((230, 440, 340, 540), "#9fd0ee", "white", 8)
    pen.rectangle((830, 430, 880, 660), "#7b5b4a")
    for x, y in ((790, 390), (920, 390), (855, 300)):
        pen.ellipse((x - 100, y - 100, x + 100, y + 100), "#3f8f4f")
    for x in range(640, 1180, 60):
        pen.rectangle((x, 660, x + 18, 760), "white")
    pen.rectangle((620, 690, 1160, 708), "white")


def harbour(pen: ImageDraw.ImageDraw) -> None:
    pen.rectangle((0, 0, 1200, 480), "#fbe3c4")
    pen.rectangle((0, 480, 1200, 800), "#4a90c2")
    for x, y in ((220, 130), (300, 105), (380, 130)):
        pen.ellipse((x - 80, y - 45, x + 80, y + 45), "white")
    pen.pieslice((800, 440, 1240, 720), 180, 360, "#77736e")
    pen.polygon((950, 470, 975, 190, 1045, 190, 1070, 470), "white")
    pen.polygon((959, 370, 966, 290, 1054, 290, 1061, 370), "#c8423a")
    pen.rectangle((980, 135, 1040, 190), "#ffd447")
    pen.polygon((960, 135, 1010, 85, 1060, 135), "#c8423a")
    pen.polygon((220, 600, 620, 600, 550, 680, 290, 680), "#7b4a32")
    pen.rectangle((412, 270, 424, 600), "#3b3030")
    pen.polygon((432, 280, 432, 580, 600, 580), "white")
    pen.polygon((404, 340, 404, 580, 270, 580), "#e8734a")


def table(pen: ImageDraw.ImageDraw) -> None:
    pen.rectangle((0, 0, 1200, 640), "#efe6d8")
    pen.rectangle((0, 640, 1200, 800), "#b98f63")
    pen.rectangle((130, 80, 430, 330), "#bfe2f7", "white", 14)
    pen.line((280, 80, 280, 330), "white", 10)
    pen.ellipse((900, 80, 1060, 240), "white", "#3b3030", 8)
    pen.line((980, 105, 980, 160, 1025, 160), "#3b3030", 8)
    for box in ((300, 480, 860, 515), (330, 515, 362, 740), (798, 515, 830, 740)):
        pen.rectangle(box, "#7b4a32")
    for box in ((1070, 380, 1096, 740), (920, 570, 1096, 596), (920, 596, 946, 740)):
        pen.rectangle(box, "#3f7f6f")
    pen.ellipse((490, 412, 550, 464), None, "#4a6fc2", 10)
    pen.rounded_rectangle((420, 395, 510, 480), 14, "#4a6fc2")
    pen.line((695, 415, 703, 380), "#3b3030", 7)
    pen.ellipse((655, 402, 735, 480), "#c8423a")


def fish(pen: ImageDraw.ImageDraw) -> None:
    pen.rectangle((0, 0, *SIZE), "#cfe8fa")
    pen.polygon((780, 400, 1050, 210, 1050, 590), "#e8734a")
    pen.polygon((420, 240, 640, 90, 680, 260), "#e8734a")
    pen.ellipse((150, 200, 880, 600), "#ffa630")
    pen.ellipse((270, 310, 360, 400), "white")
    pen.ellipse((290, 335, 335, 380), "#3b3030")
    pen.arc((130, 380, 320, 490), 20, 110, "#3b3030", 10)


def house(pen: ImageDraw.ImageDraw) -> None:
    pen.rectangle((0, 0, *SIZE), "#cfe8fa")
    pen.rectangle((330, 340, 870, 740), "#f6e7c8")
    pen.polygon((260, 340, 600, 60, 940, 340), "#b8483a")
    pen.rectangle((660, 490, 790, 740), "#5a7fa8")
    pen.rectangle((400, 430, 570, 590), "#9fd0ee", "white", 12)


def tree(pen: ImageDraw.ImageDraw) -> None:
    pen.rectangle((0, 0, *SIZE), "#cfe8fa")
    pen.rectangle((555, 420, 645, 750), "#7b5b4a")
    for x, y in ((480, 370), (720, 370), (600, 220)):
        pen.ellipse((x - 165, y - 165, x + 165, y + 165), "#3f8f4f")


def birdsong() -> bytes:
    """Two calls of four chirps, each a falling whistle with a trill."""
    time = np.linspace(0, 1, RATE // 9)
    pitch = 4300 - 1700 * time + 250 * np.sin(40 * time)
    chirp = np.sin(2 * np.pi * np.cumsum(pitch) / RATE) * np.sin(np.pi * time) ** 2
    call = np.concatenate([np.tile(np.pad(chirp, (0, RATE // 16)), 4), np.zeros(RATE // 3)])
    return (9000 * np.tile(call, 2)).astype("<i2").tobytes()


if __name__ == "__main__":
    for preset, pictures in {"memory": (cottage, harbour, table), "museum": (fish, house, tree)}.items():
        for draw in pictures:
            image = Image.new("RGB", SIZE)
            draw(ImageDraw.Draw(image))
            image.quantize(32).save(HERE / preset / f"{draw.__name__}.png", optimize=True)
    with wave.open(str(HERE / "museum/bird.wav"), "wb") as sound:
        sound.setparams((1, 2, RATE, 0, "NONE", ""))
        sound.writeframes(birdsong())
