"""The colours of all pictures and charts. A class has the same colour everywhere."""

from colorsys import hls_to_rgb

# Okabe and Ito's palette, then Paul Tol's muted one: both stay apart under colour blindness.
_PALETTE = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#d8c92b"),
    *("#6a5acd", "#882255", "#44aa99", "#999933", "#aa4499"),
)
ACCENT = "#2f7ed8"
NEUTRAL = "#a3abb8"
INK = "#1c2430"
FAINT_INK = "#566070"
EDGE = "#8b94a3"


def class_colour(index: int) -> str:
    if index < len(_PALETTE):
        return _PALETTE[index]
    channels = hls_to_rgb(index * 0.618 % 1, (0.38, 0.5, 0.62)[index % 3], 0.55)
    return "#" + "".join(f"{round(channel * 255):02x}" for channel in channels)


def tint(colour: str, strength: float) -> str:
    """The colour thinned with white."""
    channels = (int(colour[start : start + 2], 16) for start in (1, 3, 5))
    return "#" + "".join(f"{round(255 - (255 - value) * strength):02x}" for value in channels)
