"""Tell the items of a picture from its background, whatever their colours and depth."""

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage
from scipy.spatial import ConvexHull

from numlib.files.pictures import is_deep

AROUND = np.ones((3, 3), bool)
LUMA = np.array([0.299, 0.587, 0.114], np.float32)
FAINT = 1 / 64  # of the highest value in a picture, so that its depth need not be known
CLEAR = 4 * FAINT  # more than compression noise


def read_colours(picture: Image.Image, factor: int) -> np.ndarray:
    """Values (channels, height, width), averaged over squares of `factor` pixels."""
    if is_deep(picture):
        bands = [Image.fromarray(np.asarray(picture).astype(np.float32))]
    elif picture.mode in ("1", "L") and "transparency" not in picture.info:
        bands = [picture]
    else:  # times their opacity, so that all clear pixels are alike
        bands = list(picture.convert("RGBA").convert("RGBa").split())
        if np.ptp(np.asarray(bands[-1])) == 0:
            bands.pop()
    colours = np.stack([np.asarray(band.convert("F").reduce(factor)) for band in bands])
    if not np.isfinite(colours).all():
        raise ValueError("some pixels are NaN or infinite; give them the background's value")
    return colours


def _usual(pixels: np.ndarray) -> np.ndarray:
    return np.median(pixels, axis=1)[:, None, None]


def _edge(values: np.ndarray) -> np.ndarray:
    """The outermost pixels, with the corners as weighty as all the rest."""
    rim = np.ones(values.shape[1:], bool)
    rim[1:-1, 1:-1] = False
    corners = values[:, [0, 0, -1, -1], [0, -1, 0, -1]]
    return np.hstack([values[:, rim], corners.repeat(rim.sum() // 4, axis=1)])


def _noise(ink: np.ndarray) -> float:
    """A contrast that the grain or shading of the background does not reach."""
    sample = ink[::2, ::2]
    quiet = sample[sample <= ink.max() / 2]
    return 7 * float(np.median(quiet)) if quiet.size else 0


def _difference(colours: np.ndarray, top: float, empty: bool) -> np.ndarray:
    """Each pixel's colour less the background's, which is the colour of the edge.

    Stimulus tools can draw the items on a disc or panel of another colour. A plain, convex patch
    that fills a quarter of the picture and has items in it becomes the background.
    """
    ground = _usual(_edge(colours))
    outer = colours - ground
    other = np.abs(outer).max(axis=0) > max(FAINT * top, 4 * np.median(np.abs(_edge(outer))))
    if other.mean() < 0.25:
        return outer
    panel = _usual(colours[:, other])
    step, inner = np.abs(panel - ground).max(), np.abs(colours - panel).max(axis=0)
    patches, _ = ndimage.label(inner <= min(CLEAR * top, step / 2))
    field = patches == 1 + np.bincount(patches.ravel(), minlength=2)[1:].argmax()
    if field.mean() < 0.25 or min(field.shape) < 3 or np.median(inner[field]) > step / 5:
        return outer
    rim = np.argwhere(field & ~ndimage.binary_erosion(field))[:, ::-1]
    outline = Image.new("1", field.shape[::-1])
    corners = rim[ConvexHull(rim, qhull_options="QJ").vertices]
    ImageDraw.Draw(outline).polygon(corners.ravel().tolist(), fill=1)
    hull, filled = np.asarray(outline), ndimage.binary_fill_holes(field)
    holes = inner * (filled & ~field)
    items = holes.max() > step / 3 or ndimage.binary_erosion(holes > CLEAR * top, AROUND).any()
    if filled.sum() < 0.8 * hull.sum() or not (items or empty):
        return outer
    return (colours - panel) * ndimage.binary_erosion(hull, iterations=2) * items


def thickness(mask: np.ndarray) -> float:
    """The radius of the largest disc that fits in a shape."""
    return float(ndimage.distance_transform_edt(np.pad(mask, 1)).max())


def ringing(cover: np.ndarray) -> np.ndarray:
    """JPEG leaves thin flecks in the blocks of 16 pixels that hold a strong colour's edge."""
    depth = ndimage.distance_transform_edt(cover > 0.5)
    thin = np.minimum(3.5, 0.45 * ndimage.maximum_filter(depth, 2 * 24 + 1))
    if not (solid := depth > thin).any():
        return solid
    near = ndimage.distance_transform_edt(~solid) <= thin + 1
    bodies = ndimage.binary_propagation(solid, mask=near & (cover > 0.5))
    return (cover > 0.5) & ~bodies


def _drawn(patch: np.ndarray, usual: float) -> bool:
    """Whether a faint patch is an item, and not the halo that JPEG or resizing gives another."""
    body = patch > patch.max() / 2
    if body.sum() < 5:
        return False
    radius, flat = thickness(body), (patch == patch.max()).sum() > body.sum() / 2
    return body.sum() < 10 * radius**2 and radius > (1.4 if flat else max(2, usual / 3))


def _even(patch: np.ndarray, strong: float) -> np.ndarray:
    """Contrast as a share of that inside the nearest item, since all colours count alike."""
    cores, count = ndimage.label(patch > min(strong, patch.max() / 2), AROUND)
    full = np.zeros(count + 1)
    for label, box in enumerate(ndimage.find_objects(cores), start=1):
        values = patch[box][cores[box] == label]  # the very highest are noise
        full[label] = np.quantile(values[values > 0.75 * values.max()], 0.6)
    if count == 1:
        return np.minimum(patch / full[1], 1)
    nearest = ndimage.distance_transform_edt(cores == 0, None, False, return_indices=True)
    return np.minimum(patch / full[cores[tuple(nearest)]], 1)


def _darker(difference: np.ndarray, ink: np.ndarray) -> np.ndarray:
    """Where it is darker than the background. Colour that JPEG has bled goes with its source."""
    light = difference[0] if len(difference) == 1 else np.tensordot(LUMA, difference[:3], 1)
    nearby = ndimage.uniform_filter(light + ink / 20, 9)  # so that equally bright is lighter
    return np.where(np.abs(light) > ink / 2, light, nearby) < 0


def coverage(colours: np.ndarray, empty: bool = False) -> np.ndarray:
    """The share of each pixel that items cover. With `empty`, a bare panel is not an item."""
    top = float(np.abs(colours).max())
    difference = _difference(colours, top, empty)
    ink = np.abs(difference).max(axis=0)
    if _noise(ink) > ink.max() / 4:
        difference = ndimage.uniform_filter(difference, (1, 3, 3))
        ink = np.abs(difference).max(axis=0)
    cover, floor = np.zeros(ink.shape, np.float32), max(FAINT * top, _noise(ink))
    if ink.max() <= floor:
        return cover
    floor = min(floor, ink.max() / 2)
    strong = max(floor, ink.max() / 4)

    darker, found = _darker(difference, ink), []
    for polarity in (darker, ~darker):
        patches, _ = ndimage.label(polarity & (ink > floor), AROUND)
        for label, box in enumerate(ndimage.find_objects(patches), start=1):
            found.append((box, ink[box] * (patches[box] == label)))
    radii = [thickness(patch > strong) for _, patch in found if patch.max() > strong]
    usual = float(np.median(radii))
    for box, patch in found:
        if patch.max() > strong or _drawn(patch, usual):
            cover[box] += _even(patch, strong)

    # Where a dark rim meets a light filling, the blend has the colour of the background.
    dark, light = (cover > 0.5) & darker, (cover > 0.5) & ~darker
    if dark.any() and light.any():
        cover[ndimage.maximum_filter(dark, 3) & ndimage.maximum_filter(light, 3)] = 1
    return cover
