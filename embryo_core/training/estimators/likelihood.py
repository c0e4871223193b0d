"""How likely the outcomes are, where those of some transfers are known only as a count."""

from itertools import product
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, softplus

from embryo_core.training.data.cases import UNKNOWN, Cases


class _AlikeTransfers(NamedTuple):
    """Transfers of as many embryos, and with the same count."""

    rows: Tensor
    """[transfers, embryos]."""
    ways: Tensor
    """[ways, embryos] of 1 and 0: which embryos may have been those that succeeded."""


class Likelihood:
    """Embryos are taken to succeed independently. Logits are always [cases, members]."""

    def __init__(self, cases: Cases) -> None:
        self.labels = torch.from_numpy(np.where(cases.labels == UNKNOWN, 0, cases.labels))[:, None]
        self.counted = _alike_transfers(cases)

    def expected(self, logits: Tensor) -> Tensor:
        """[cases, members]: each one's label or, given its transfer's count, the chance of it."""
        expected = self.labels.to(logits).expand_as(logits).clone()
        for rows, ways in self.counted:
            by_way = ways.to(logits) @ logits[rows]
            expected[rows] = ways.T.to(logits) @ by_way.softmax(1)
        return expected

    def losses(self, logits: Tensor) -> Tensor:
        """[cases, members] of negative log likelihood. A transfer's embryos share theirs."""
        labels = self.labels.to(logits).expand_as(logits)
        losses = binary_cross_entropy_with_logits(logits, labels, reduction="none")
        for rows, ways in self.counted:
            by_way = ways.to(logits) @ logits[rows]
            of_transfer = softplus(logits[rows]).sum(1) - by_way.logsumexp(1)
            losses[rows] = of_transfer[:, None] / rows.shape[1]
        return losses


def _alike_transfers(cases: Cases) -> list[_AlikeTransfers]:
    rows_by_count: dict[tuple[int, int, int], list[list[int]]] = {}
    for count, rows in cases.counted_transfers().items():
        rows_by_count.setdefault((len(rows), count.fewest, count.most), []).append(rows)
    alike = []
    for (size, fewest, most), transfers in rows_by_count.items():
        ways = [way for way in product((0, 1), repeat=size) if fewest <= sum(way) <= most]
        alike.append(_AlikeTransfers(torch.tensor(transfers), torch.tensor(ways)))
    return alike
