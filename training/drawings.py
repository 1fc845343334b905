"""Synthetic pictures: dead leaves, cartoons and screens."""

import random
import string

import numpy as np
from PIL import Image, ImageDraw, ImageFont

SIZE = 512
Colour = tuple[int, int, int]


def draw_shape(
    draw: ImageDraw.ImageDraw, chance: random.Random, side: int, radius: float, fill: int | Colour, outline: int = 0
) -> None:
    x, y = chance.uniform(0, side), chance.uniform(0, side)
    other = radius * chance.choice([1, chance.uniform(0.1, 1)])
    across, down = chance.sample([radius, other], 2)
    box = (x - across, y - down, x + across, y + down)
    ink = (0, 0, 0) if outline else None
    kind = chance.random()
    if kind < 0.45:
        draw.ellipse(box, fill, ink, outline)
    elif kind < 0.65:
        draw.rectangle(box, fill, ink, outline)
    else:
        corners = [(x + chance.gauss(0, radius), y + chance.gauss(0, radius)) for _ in range(chance.choice([2, 3, 4]))]
        if len(corners) == 2:
            draw.line(corners, fill, chance.randint(1, 5))
        else:
            draw.polygon(corners, fill)


def dead_leaves(chance: random.Random, photo: Image.Image) -> Image.Image:
    """Shapes of every size that hide each other, each filled with a faint part of the photograph or with stripes."""
    side, count, smallest = 2 * SIZE, 6000, chance.choice([3, 5, 8, 14])
    leaves = Image.new("I", (side, side))
    draw = ImageDraw.Draw(leaves)
    for leaf in range(count):
        draw_shape(draw, chance, side, min(smallest * chance.random() ** -0.6, side / 4), leaf)
    labels, source = np.asarray(leaves), np.asarray(photo, np.float32)
    generator = np.random.default_rng(chance.getrandbits(32))
    top, left = (generator.integers(0, length, count) for length in source.shape[:2])
    y, x = np.ogrid[:side, :side]
    colours = source[top, left][labels]
    texture = source[(top[labels] + y // 2) % source.shape[0], (left[labels] + x // 2) % source.shape[1]]
    waves = generator.normal(0, 0.45, (2, count))[:, labels]
    stripes = (
        np.sin(waves[0] * x + waves[1] * y)
        * (generator.uniform(0, 45, count) * (generator.random(count) < 0.12))[labels]
    )
    picture = colours + chance.uniform(0.1, 0.9) * (texture - colours) + stripes[..., None]
    return Image.fromarray(picture.clip(0, 255).astype(np.uint8)).resize((SIZE, SIZE), Image.Resampling.LANCZOS)


def any_colour(chance: random.Random) -> Colour:
    grey = chance.choice([0, 255, chance.randrange(256)])
    return chance.choice([(grey, grey, grey), (chance.randrange(256), chance.randrange(256), chance.randrange(256))])


def cartoon(chance: random.Random) -> Image.Image:
    side = SIZE * chance.choice([1, 2, 3])
    ramp = Image.linear_gradient("L").rotate(chance.choice([0, 90])).resize((side, side))
    picture = Image.composite(*(Image.new("RGB", (side, side), any_colour(chance)) for _ in "ab"), ramp)
    draw, outline = ImageDraw.Draw(picture), chance.choice([0, 2, 4])
    for _ in range(chance.choice([40, 150, 400])):
        draw_shape(draw, chance, side, side * min(0.012 / chance.random() ** 0.7, 0.25), any_colour(chance), outline)
    return picture.resize((SIZE, SIZE), Image.Resampling.LANCZOS)


def screen(chance: random.Random) -> Image.Image:
    """Panels of small text, and now and then a dither pattern. The font is Pillow's own, Aileron."""
    picture = Image.new("RGB", (SIZE, SIZE), any_colour(chance))
    for _ in range(chance.randint(3, 9)):
        size = (chance.randint(100, SIZE), chance.randint(60, SIZE))
        panel = Image.new("RGB", size, any_colour(chance))
        draw, height, ink = ImageDraw.Draw(panel), chance.choice([8, 9, 10, 11, 12, 14, 16, 22, 36]), any_colour(chance)
        draw.fontmode = chance.choice(["L", "L", "1"])
        font = ImageFont.load_default(height)
        for top in range(2, size[1], height + chance.randint(1, 6)):
            letters = chance.choices(
                string.ascii_letters + string.digits + 12 * " " + "(){}.,:-_=", k=chance.randint(0, 110)
            )
            draw.text((3, top), "".join(letters), ink, font)
        if chance.random() < 0.1:
            dots = np.random.default_rng(chance.getrandbits(32)).random(size[::-1]) < chance.uniform(0.02, 0.5)
            panel.paste(ink, mask=Image.fromarray(dots))
        draw.rectangle((0, 0, size[0] - 1, size[1] - 1), outline=any_colour(chance))
        picture.paste(panel, (chance.randint(-50, SIZE - 100), chance.randint(-50, SIZE - 60)))
    return picture
