"""Draw with a strip model pixel by pixel, and let its `forward` check the drawing."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from numlib.models import edits
from numlib.models.engine import ROUNDING, Batch, Engine, invert
from numlib.models.memories import NOTES, Past
from numlib.models.windows import ASIDE, UP, contrast, earlier, framed, touching, windows

AT_ONCE = 2**22  # pixels; a step costs little more for hundreds of images than for one
CHECKED = 2**17  # pixels in one pass of `forward`


class StripEngine(Engine):
    @torch.no_grad()
    def logits_each(self, images: Tensor, starts: Tensor) -> Iterator[Tensor]:
        """The requests share one survey, if that gives what `forward` does for the last one."""
        each = starts[:, None].expand(-1, len(images), -1)
        if not edits.find(self.model):
            survey, plain = self.model.survey(images), self.logits(images, each[-1])
            if torch.allclose(self.model.predict(survey, each[-1]), plain, atol=ROUNDING):
                yield from (self.model.predict(survey, start) for start in each[:-1])
                yield plain
                return
        yield from super().logits_each(images, starts)

    def sample_all(self, batches: Iterable[Batch], given: int) -> None:
        """Different requests share a step. With no edit in sight, one image vouches for all."""
        batches = iter(batches)
        for first in batches:
            group = [first, *islice(batches, max(0, AT_ONCE // first.draws.size - 1))]
            starts = torch.cat([start.expand(len(images), -1) for start, _, images in group])
            draws = np.concatenate([batch.draws for batch in group])
            images = np.concatenate([batch.images for batch in group])
            guessed = False
            with suppress(Exception):  # an edit may need whole images; a fault shows in `forward`
                self._guess(starts, torch.from_numpy(draws), torch.from_numpy(images), given)
                guessed = not edits.find(self.model)
            one = int(np.count_nonzero(images, axis=(1, 2)).argmax())
            trial = images[[one]]
            self.sample(starts[one], draws[[one]], trial, given)
            sound = guessed and np.array_equal(trial[0], images[one])
            ends, step = np.cumsum([len(batch.images) for batch in group]), CHECKED // trial.size
            for (start, own, batch), drawn in zip(group, np.split(images, ends[:-1]), strict=True):
                batch[:] = drawn
                for i in () if sound else range(0, len(batch), step):
                    self.sample(start, own[i : i + step], batch[i : i + step], given)

    @torch.inference_mode()
    def _guess(self, starts: Tensor, draws: Tensor, images: Tensor, given: int) -> None:
        model, side = self.model, images.shape[1]
        ink, so_far = framed(images).to(starts), starts.new_zeros(len(images), NOTES)
        past: Past = {}
        for row, columns in enumerate(windows(ink).unbind(1)):
            remembered = model.remember(so_far[:, None], starts, slice(row, row + 1), past)
            (context, owed), so_far = (x[:, 0] for x in remembered), torch.zeros_like(so_far)
            chances = draws[:, row * side : (row + 1) * side].T.contiguous()
            for column, around in enumerate(columns.unbind(1)):
                around = around.contiguous()
                busy, window = touching(around).nonzero()[:, 0], earlier(around)
                seen, notes = model.look(window.index_select(0, busy))
                so_far.index_add_(0, busy, notes)
                if row * side + column >= given:
                    known = torch.addmm(context + model.columns[column], window, model.glance.T)
                    plans = model.decide(known, so_far, owed, 1 - row / side)
                    levels = invert(model.draw(plans, busy, seen), chances[column])
                    images[:, row, column] = levels
                    ink[:, row + UP, column + ASIDE] = contrast(levels)
