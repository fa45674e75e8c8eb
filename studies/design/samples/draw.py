"""Makes the model-drawn pictures of the preset "From memory": `python studies/design/samples/draw.py`."""

from pathlib import Path

from PIL import Image, ImageDraw

SIZE = (1200, 800)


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


if __name__ == "__main__":
    for draw in (cottage, harbour, table):
        image = Image.new("RGB", SIZE)
        draw(ImageDraw.Draw(image))
        image.quantize(32).save(Path(__file__).parent / "memory" / f"{draw.__name__}.png", optimize=True)
