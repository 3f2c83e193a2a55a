"""Sliders that work in a static page, with no kernel and no network, over ready-made frames."""

import base64
import html
import io
import json
from collections.abc import Mapping, Sequence

import numpy as np
from IPython.display import HTML
from PIL import Image

from numbook.figures.images import GAP, PITCH, mosaic
from numlib.stimuli.raster import LEVELS, SIDE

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
  const height = 5 * Math.log10(Math.max(odds[k], 1));
  bar.setAttribute('height', height);
  bar.setAttribute('y', 27 - height);
  bar.setAttribute('fill', k === level ? '#E69F00' : '#56B4E9');
});
root.querySelector('output').textContent = i + 1;
root.querySelector('p').textContent =
  `Row ${row + 1}, column ${column + 1}: level ${level}, with probability ${odds[level] / 1000}%.`;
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


def picture(rows: Sequence[np.ndarray]) -> str:
    """A PNG of the images as a data URL. Its gaps are grey, to show on any background."""
    pixels = np.nan_to_num(mosaic(rows) * 255 / (LEVELS - 1), nan=160)
    file = io.BytesIO()
    Image.fromarray(pixels.astype(np.uint8)).save(file, "PNG", optimize=True)
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"


def control(
    frames: list, name: str, first: int, label: str, note: str, script: str, view: str, button: str
) -> HTML:
    e = html.escape
    # Without data-lm-suppress-shortcuts, JupyterLab takes the slider's arrow keys.
    return HTML(f"""
<div class="numlib-control tex2jax_ignore mathjax_ignore" data-frames="{e(json.dumps(frames))}">
<div style="display:flex; gap:1em; align-items:center; margin-bottom:.5em">{button}
<label style="display:flex; flex:1; flex-wrap:wrap; gap:0 1em; align-items:center; margin:0">
<span>{e(name)} <b><output style="display:inline-block; width:5ch; white-space:nowrap"
>{e(label)}</output></b></span>
<input type="range" style="flex:1" min="0" max="{len(frames) - 1}" value="{first}"
 data-lm-suppress-shortcuts="true" aria-label="{e(name)}" autocomplete="off"
 oninput="{e(script)}"></label></div>
{view}<p style="margin:.5em 0 0">{e(note)}</p></div>""")


def flipbook(
    name: str, images: Mapping[object, np.ndarray], notes: Mapping[object, str] | None = None
) -> HTML:
    """A slider called `name`, which shows the first eight images of each label, and its note."""
    frames = [
        {
            "label": str(label),
            "picture": picture([stack[:8]]),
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
    return control(frames, name, len(frames) // 2, first["label"], first["note"], TURN, view, "")


def drawing(image: np.ndarray, probabilities: np.ndarray) -> HTML:
    """Replay one sample pixel by pixel, beside the probabilities (1024, 16) it was drawn from."""
    if image.shape != (SIDE, SIDE):
        raise ValueError(f"The player shows images of 32 × 32 pixels, not {image.shape}.")
    frames = np.column_stack([image.ravel(), np.rint(1e5 * probabilities)]).astype(int).tolist()
    # Five powers of ten, since a dot begins with a chance of about one in a thousand.
    heights = 5 * np.log10(np.maximum(frames[-1][1:], 1))
    bars = "".join(
        f'<rect class="bar" x="{38 + 2 * k}" width="1.6" y="{27 - height:.2f}" '
        f'height="{height:.2f}" fill="#56B4E9"/>'
        for k, height in enumerate(heights)
    )
    ticks = "".join(f'<text x="{38.8 + 2 * k}" y="29">{k}</text>' for k in range(0, LEVELS, 3))
    for power in range(5):
        ticks += f'<text x="37" y="{2.5 + 5 * power}" text-anchor="end">{100 / 10**power:g}%</text>'
    view = f"""<svg viewBox="0 0 71 32" style="width:100%; max-width:640px" role="img"
 aria-label="An image being drawn, and the probability of each grey level for the next pixel"
 font-size="1.5" text-anchor="middle" fill="currentColor">
<image href="{picture([image[None]])}" width="{SIDE}" height="{SIDE}"
 style="image-rendering:pixelated"/><path class="future" d="" fill="#8a8f98"/>
<rect class="cursor" width="1" height="1" fill="#E69F00" transform="translate(31 31)"/>
<path d="M37.5 2V27H70" fill="none" stroke="currentColor" stroke-width=".1"/>{bars}{ticks}
<text x="54" y="31.4">the next pixel's grey level</text></svg>"""
    button = (
        f'<button type="button" style="min-width:4.5em" onclick="{html.escape(PLAY)}">Play</button>'
    )
    note = "Drag the slider, or press Play."
    return control(frames, "pixel", len(frames) - 1, str(len(frames)), note, REVEAL, view, button)
