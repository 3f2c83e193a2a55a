"""Sliders that work in a static page, with no kernel and no network, over ready-made frames."""

import base64
import html
import io
import json
from collections.abc import Mapping, Sequence

import numpy as np
from IPython.display import HTML
from PIL import Image

from numlib.checks import LEVELS, SIDE
from numlib.plots.images import GAP, PITCH, mosaic

# Handlers sit in attributes and find their own widget, so a page may hold any number of them.
TURN = """
const root = this.closest('.numlib-control'), i = +this.value;
const frame = JSON.parse(root.dataset.frames)[i];
root.querySelector('img').src = frame.picture;
root.querySelector('output').textContent = frame.label;
root.querySelector('p').textContent = frame.note;
this.setAttribute('aria-valuetext', frame.label);
"""
REVEAL = """
const root = this.closest('.numlib-control'), i = +this.value;
const [level, ...odds] = JSON.parse(root.dataset.frames)[i], row = i >> 5, column = i & 31;
root.querySelector('.future').setAttribute('d', `M${column} ${row}H32V32H0V${row + 1}H${column}Z`);
root.querySelector('.cursor').setAttribute('transform', `translate(${column} ${row})`);
root.querySelectorAll('.bar').forEach((bar, k) => {
  bar.setAttribute('height', odds[k] / 40);
  bar.setAttribute('y', 27 - odds[k] / 40);
  bar.setAttribute('fill', k === level ? '#E69F00' : '#56B4E9');
});
root.querySelector('output').textContent = i + 1;
root.querySelector('p').textContent =
  `Row ${row + 1}, column ${column + 1}: level ${level}, with probability ${odds[level] / 10}%.`;
"""
PLAY = """
const slider = this.parentNode.querySelector('input');
const stop = () => { clearInterval(this.timer); this.timer = 0; this.textContent = 'Play'; };
if (this.timer) return stop();
if (slider.value === slider.max) slider.value = 0;
this.textContent = 'Pause';
this.timer = setInterval(() => {
  slider.stepUp();
  slider.dispatchEvent(new Event('input'));
  if (slider.value === slider.max) stop();
}, 30);
"""


def _picture(rows: Sequence[np.ndarray]) -> str:
    """A PNG of the images, with clear gaps, as a data URL."""
    sheet = mosaic(rows)
    pixels = np.dstack([np.nan_to_num(sheet) * 255 / (LEVELS - 1), 255 * np.isfinite(sheet)])
    file = io.BytesIO()
    Image.fromarray(pixels.astype(np.uint8)).save(file, "PNG", optimize=True)
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"


def _control(
    frames: list, name: str, first: int, label: str, note: str, script: str, view: str, button: str
) -> HTML:
    e = html.escape
    return HTML(f"""
<div class="numlib-control tex2jax_ignore mathjax_ignore" data-frames="{e(json.dumps(frames))}">
<div style="display:flex; gap:1em; align-items:center; margin-bottom:.5em">{button}
<label style="display:flex; flex:1; flex-wrap:wrap; gap:0 1em; align-items:center; margin:0">
<span style="min-width:9em">{e(name)} <b><output>{e(label)}</output></b></span>
<input type="range" style="flex:1" min="0" max="{len(frames) - 1}" value="{first}"
 aria-label="{e(name)}" autocomplete="off" oninput="{e(script)}"></label></div>
{view}<p style="margin:.5em 0 0">{e(note)}</p></div>""")


def flipbook(
    name: str, images: Mapping[object, np.ndarray], notes: Mapping[object, str] | None = None
) -> HTML:
    """A slider called `name`, which shows the first eight images of each label, and its note."""
    frames = [
        {
            "label": str(label),
            "picture": _picture([stack[:8]]),
            "note": notes[label] if notes else "",
        }
        for label, stack in images.items()
    ]
    first = frames[len(frames) // 2]
    view = (
        f'<img src="{first["picture"]}" alt="Samples for the chosen {html.escape(name)}" '
        f'class="dark-light" style="width:100%; max-width:{3 * (8 * PITCH - GAP)}px; '
        'image-rendering:pixelated; background:none">'
    )
    return _control(frames, name, len(frames) // 2, first["label"], first["note"], TURN, view, "")


def drawing(image: np.ndarray, probabilities: np.ndarray) -> HTML:
    """Replay one sample pixel by pixel, beside the probabilities (1024, 16) it was drawn from."""
    if image.shape != (SIDE, SIDE):
        raise ValueError(f"The player shows images of 32 × 32 pixels, not {image.shape}.")
    frames = np.column_stack([image.ravel(), np.rint(1000 * probabilities)]).astype(int).tolist()
    bars = "".join(
        f'<rect class="bar" x="{38 + 2 * k}" width="1.6" y="{27 - odds / 40}" height="{odds / 40}" '
        'fill="#56B4E9"/>'
        for k, odds in enumerate(frames[-1][1:])
    )
    ticks = "".join(f'<text x="{38.8 + 2 * k}" y="29">{k}</text>' for k in range(0, LEVELS, 3))
    view = f"""<svg viewBox="0 0 71 32" style="width:100%; max-width:640px" role="img"
 aria-label="An image being drawn, and the probability of each grey level for the next pixel"
 font-size="1.5" text-anchor="middle" fill="currentColor">
<image href="{_picture([image[None]])}" width="{SIDE}" height="{SIDE}"
 style="image-rendering:pixelated"/><path class="future" d="" fill="#8a8f98"/>
<rect class="cursor" width="1" height="1" fill="#E69F00" transform="translate(31 31)"/>
<path d="M37.5 2V27H70" fill="none" stroke="currentColor" stroke-width=".1"/>{bars}{ticks}
<text x="36.3" y="2.6">1</text><text x="36.3" y="27.4">0</text>
<text transform="translate(35.6 14.5) rotate(-90)">probability</text>
<text x="54" y="31.4">grey level of the next pixel</text></svg>"""
    button = (
        f'<button type="button" style="min-width:4.5em" onclick="{html.escape(PLAY)}">Play</button>'
    )
    note = "Drag the slider, or press Play."
    return _control(frames, "pixel", len(frames) - 1, str(len(frames)), note, REVEAL, view, button)
