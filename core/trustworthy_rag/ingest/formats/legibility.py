"""When a colour or a size makes text unreadable. Every format judges by these."""

Colour = tuple[float, float, float]  # red, green and blue, from 0 to 255

WHITE: Colour = (255, 255, 255)
BLACK: Colour = (0, 0, 0)
TINY_POINTS = 3.0  # legal small print is about 5 points
FAINT_OPACITY = 0.05
SAME_COLOUR = 20  # on every channel: #ebebeb on white is invisible, a #d9d9d9 watermark is not


def alike(one: Colour, other: Colour) -> bool:
    return all(abs(a - b) <= SAME_COLOUR for a, b in zip(one, other, strict=True))


def from_hex(digits: str | None) -> Colour | None:
    try:
        red, green, blue = bytes.fromhex(digits or "")
    except ValueError:
        return None
    return red, green, blue
