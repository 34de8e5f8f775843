"""An issuer's logo, to be embedded in the page."""

import base64
from io import BytesIO
from pathlib import Path

from PIL import Image, ImageOps

from sstcast.errors import InputError

LARGEST_FILE = 20_000_000  # bytes
LARGEST_SVG = 2_000_000  # which is embedded whole
PIXELS = (900, 300)  # at most; enough for print


def logo_url(path: str) -> str:
    """A data URL. An SVG shown as an image runs no script and fetches nothing."""
    file = Path(path).expanduser()
    if not file.is_file():
        raise InputError(f"forecast.logo={path}: there is no such file")
    is_svg = file.suffix.lower() == ".svg"
    if file.stat().st_size > (limit := LARGEST_SVG if is_svg else LARGEST_FILE):
        raise InputError(f"forecast.logo={path} is over {limit // 10**6} MB; give a smaller picture")
    content = file.read_bytes()
    if is_svg and b"<svg" in content:
        return f"data:image/svg+xml;base64,{base64.b64encode(content).decode()}"
    try:
        with Image.open(BytesIO(content)) as image:
            upright = ImageOps.exif_transpose(image).convert("RGBA")
    except (OSError, Image.DecompressionBombError):
        raise InputError(f"forecast.logo={path} cannot be read as a picture; give a PNG, JPEG or SVG file") from None
    upright.thumbnail(PIXELS)
    upright.save(encoded := BytesIO(), "png")
    return f"data:image/png;base64,{base64.b64encode(encoded.getvalue()).decode()}"
