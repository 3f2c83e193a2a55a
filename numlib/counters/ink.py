"""Tell the items of a picture from its background, whatever their colours and depth."""

import numpy as np
import skimage
from PIL import Image
from scipy import ndimage

from numlib.files.pictures import is_deep

AROUND = np.ones((3, 3), bool)
LUMA = np.array([0.299, 0.587, 0.114], np.float32)
FAINT = 1 / 64  # of the highest value in a picture, so that its depth need not be known
CLEAR = 4 * FAINT  # more than compression noise
PANEL = 0.08  # of a picture, at the least
STRIPES = "there are stripes, as in a Gabor patch or a grating"


class Uncountable(ValueError):
    """What is shown is not solid, convex items on a plain background."""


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
    return np.stack([np.asarray(band.convert("F").reduce(factor)) for band in bands])


def _usual(pixels: np.ndarray) -> np.ndarray:
    return np.sort(pixels, axis=1)[:, pixels.shape[1] // 2, None, None]  # the median


def edge(values: np.ndarray) -> np.ndarray:
    """A band along the edge, too wide for a frame to fill."""
    step, band = 1 + min(values.shape[1:]) // 128, 1 + min(values.shape[1:]) // 8
    sides = [values[:, :band], values[:, -band:], values[:, :, :band], values[:, :, -band:]]
    return np.hstack([side[:, ::step, ::step].reshape(len(values), -1) for side in sides])


def ground(values: np.ndarray) -> np.ndarray:
    """The background's colour (channels, 1, 1): that of most of the band along the edge."""
    return _usual(edge(values))


def _noise(ink: np.ndarray) -> float:
    """A contrast that the grain or shading of the background does not reach."""
    sample = ink[::2, ::2]
    quiet = sample[sample <= ink.max() / 2]
    return 7 * float(np.median(quiet)) if quiet.size else 0


def _commonest(pixels: np.ndarray, top: float) -> np.ndarray:
    pixels = pixels[:, :: 1 + pixels.shape[1] // 2_000]
    cells = np.unique(np.rint(pixels / (CLEAR * top)), axis=1, return_inverse=True)[1].ravel()
    return _usual(pixels[:, cells == np.bincount(cells).argmax()])


def _difference(colours: np.ndarray, top: float, empty: bool) -> np.ndarray:
    """Each pixel's colour less that of its background.

    Stimulus tools can draw the items on discs or panels of other colours. A large, plain, convex
    patch that has items in it, or is like one that has, is a background too.
    """
    corners = _usual(colours[:, [0, 0, -1, -1], [0, -1, 0, -1]])
    outer = _commonest(edge(colours), top or 1)
    wide = (np.abs(colours - corners).max(axis=0) <= FAINT * top).mean() > PANEL
    if wide and np.abs(corners - outer).max() > 2 * FAINT * top:
        outer = corners  # a panel may fill most of the band
    difference, panels, items = colours - outer, [], empty
    left = np.abs(difference).max(axis=0) > FAINT * top
    for _ in range(4):
        if left.mean() < PANEL:
            break
        panel = _commonest(colours[:, left], top)
        step, inner = np.abs(panel - outer).max(), np.abs(colours - panel).max(axis=0)
        if step <= FAINT * top:  # it is the background's own grain
            left &= inner > CLEAR * top
            continue
        left &= ~(alike := inner <= min(CLEAR * top, step / 2))
        patches, _ = ndimage.label(alike)
        for label in 1 + np.flatnonzero(np.bincount(patches.ravel())[1:] > PANEL * alike.size):
            field = patches == label
            hull = skimage.morphology.convex_hull_image(field)
            filled = ndimage.binary_fill_holes(field)
            plain = np.median(inner[field]) <= step / 5 and field.sum() > filled.sum() / 2
            if plain and filled.sum() >= 0.8 * hull.sum():
                holes = inner * (filled & ~field)
                items |= holes.max() > step / 3
                items |= ndimage.binary_erosion(holes > CLEAR * top, AROUND).any()
                panels.append((hull, panel))
                left &= ~hull
    for hull, panel in panels if items else ():  # its rim is a blend of the two backgrounds
        difference *= ~ndimage.binary_dilation(hull, iterations=3)
        difference += (colours - panel) * ndimage.binary_erosion(hull, iterations=2)
    return difference


def thickness(mask: np.ndarray) -> float:
    """The radius of the largest disc that fits in a shape."""
    return float(ndimage.distance_transform_edt(np.pad(mask, 1)).max())


def ringing(colours: np.ndarray, cover: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """JPEG leaves thin flecks in the blocks of 16 pixels that hold a strong colour's edge."""
    depth = ndimage.distance_transform_edt(mask := cover > 0.5)
    edges = np.where(lines, min(depth.max(), 5), depth)  # a line that was taken out left some too
    thin = np.minimum(3.5, 0.45 * ndimage.maximum_filter(edges, 2 * 24 + 1))
    if not (solid := depth > thin).any():
        return solid
    near = ndimage.distance_transform_edt(~solid) <= thin + 1
    flecks = mask & ~ndimage.binary_propagation(solid, mask=near & mask)
    # A small item beside large ones is thin too, but it stands out from the ground.
    ink = np.abs(_difference(colours, float(np.abs(colours).max()), False)).max(axis=0)
    around = ndimage.maximum_filter(ink, 2 * 16 + 1)
    for shape in skimage.measure.regionprops(skimage.measure.label(mask), ink):
        at = tuple(shape.coords.T)
        if flecks[at].all() and shape.area >= 3:
            flecks[at] = shape.intensity_max < 0.45 * ink[solid].max()
        elif shape.area < 40 and not flecks[at].all():
            flecks[at] |= (contrast := shape.intensity_max / around[at].max()) < 0.3
            if 0.3 <= contrast < 0.45:
                raise Uncountable("JPEG's flecks cannot be told from small items: save it as PNG")
    return flecks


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


def _refuse_stripes(mask: np.ndarray, darker: np.ndarray) -> None:
    """Long patches, side by side and no further apart than they are wide, are a grating's."""
    labels = skimage.measure.label(mask * (1 + darker))
    stripes = []
    for shape in skimage.measure.regionprops(labels):
        length, width = shape.axis_major_length, max(shape.axis_minor_length, 1)
        if length > max(2.1 * width, 6) and shape.area > length * width / 2:
            polarity = darker[tuple(shape.coords[0])]
            stripes.append((*shape.centroid, shape.orientation, length, width, polarity))
    y, x, angle, length, width, dark = np.reshape(stripes[:1_000], (-1, 6)).T
    offset = (y - y[:, None] + 1j * (x - x[:, None])) * np.exp(-1j * angle)
    beside = (abs(offset.real) < length / 6) & (abs(offset.imag) < 2.6 * width)
    beside &= abs(np.sin(angle - angle[:, None])) < 0.15
    np.fill_diagonal(beside, False)
    if (beside & (dark != dark[:, None])).any() or (beside.sum(axis=1) > 1).any():
        raise Uncountable(STRIPES)


def _is_speck(patch: np.ndarray, usual: float, strongest: float) -> bool:
    """A few pixels that are faint, or a mere point beside items that are far larger."""
    size = (patch > patch.max() / 2).sum()
    return bool(size <= 4 and (patch.max() < strongest / 3 or (size <= 2 and usual >= 4)))


def refuse_nested(colours: np.ndarray, cover: np.ndarray) -> None:
    """A small, plain shape with several marks inside may be a panel of items, or one item."""
    clear = 2 * CLEAR * np.abs(colours).max()
    for shape in skimage.measure.regionprops(skimage.measure.label(cover > 0.5)):
        if shape.area > 400:
            values = colours[:, *shape.slice]
            plain = np.abs(values - _usual(values[:, shape.image])).max(axis=0) <= clear
            inside = ndimage.binary_erosion(ndimage.binary_fill_holes(plain) & ~plain & shape.image)
            if ndimage.label(inside, AROUND)[1] > 1:
                raise Uncountable("items lie inside others: name those to count with colour=")


def coverage(colours: np.ndarray, empty: bool = False) -> np.ndarray:
    """The share of each pixel that items cover. With `empty`, a bare panel is not an item."""
    top = float(np.abs(colours).max())
    difference = _difference(colours, top, empty)
    ink = np.abs(difference).max(axis=0)
    if _noise(ink) > ink.max() / 4:
        difference = ndimage.uniform_filter(difference, (1, 3, 3))
        ink = np.abs(difference).max(axis=0)
    cover, floor = np.zeros(ink.shape, np.float32), max(FAINT * top, _noise(ink))
    if floor > 0.6 * ink.max() or (ink <= floor).mean() < 0.2:
        if ink.max() <= 2 * CLEAR * top or ink.max() <= floor <= 4 * CLEAR * top:
            return cover  # nothing but grain
        raise Uncountable("the background is not plain, as in a photograph or a texture")
    floor = min(floor, ink.max() / 2)
    strong = max(floor, ink.max() / 4)

    darker, found, soft = _darker(difference, ink), [], np.zeros(ink.shape, bool)
    for polarity in (darker, ~darker):
        patches, _ = ndimage.label(polarity & (ink > floor), AROUND)
        for label, box in enumerate(ndimage.find_objects(patches), start=1):
            found.append((box, ink[box] * (patches[box] == label)))
    radii = [thickness(patch > strong) for _, patch in found if patch.max() > strong]
    usual, largest = float(np.median(radii)), max(radii)
    # Enlarging leaves faint ripples, each beside the last, around an item.
    near = ndimage.binary_dilation(ink > floor, AROUND, 2)
    halo = ndimage.binary_propagation(ink > ink.max() / 2, AROUND, near)
    for box, patch in found:
        core, body, whole = ((patch > share * patch.max()).sum() for share in (0.75, 0.5, 0.15))
        weak = patch.max() < 0.4 * ink.max() and (core < 0.6 * whole or patch.max() < CLEAR * top)
        ripple = weak and halo[box][patch > 0].any()
        seen = not ripple and (patch.max() > strong or _drawn(patch, usual))
        if seen and not _is_speck(patch, largest, max(top, ink.max())):
            cover[box] += _even(patch, strong)
            soft[box] |= (patch > 0) & (body >= 12 and core < 0.3 * whole)
    if (ndimage.maximum_filter(soft & darker, 5) & soft & ~darker).any():
        raise Uncountable(STRIPES)
    _refuse_stripes(cover > 0.5, darker)

    # Where a dark rim meets a light filling, the blend has the colour of the background.
    dark, light = (cover > 0.5) & darker, (cover > 0.5) & ~darker
    if dark.any() and light.any():
        cover[ndimage.maximum_filter(dark, 3) & ndimage.maximum_filter(light, 3)] = 1
    return cover
