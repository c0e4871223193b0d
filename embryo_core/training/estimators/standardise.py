"""A layer that centres and scales features."""

from torch import Tensor, nn

# Added to each feature's spread, as a share of the mean spread. It keeps a feature that was
# nearly constant in training from deciding elsewhere.
FLOOR = 0.1
LEAST_SCALE = 1e-6


class Standardise(nn.Module):
    """By the mean and spread of the training rows, [rows, features].

    With `unit_length`, a whole row is about 1 long, and not each of its features.
    """

    mean: Tensor
    scale: Tensor

    def __init__(self, rows: Tensor, unit_length: bool = False) -> None:
        super().__init__()
        spread = rows.std(0).nan_to_num()
        self.register_buffer("mean", rows.mean(0))
        scale = spread + FLOOR * spread.mean() + LEAST_SCALE
        self.register_buffer("scale", scale * len(scale) ** 0.5 if unit_length else scale)

    def forward(self, features: Tensor) -> Tensor:
        return (features - self.mean) / self.scale
