"""A layer that centres and scales features."""

from torch import Tensor, nn

# Added to each feature's spread, as a share of the mean spread. It keeps a feature that was
# nearly constant in training from deciding elsewhere.
FLOOR = 0.1
LEAST_SCALE = 1e-6


class Standardise(nn.Module):
    """By the mean and spread of the training rows, [rows, features]."""

    mean: Tensor
    scale: Tensor

    def __init__(self, rows: Tensor) -> None:
        super().__init__()
        spread = rows.std(0).nan_to_num()
        self.register_buffer("mean", rows.mean(0))
        self.register_buffer("scale", spread + FLOOR * spread.mean() + LEAST_SCALE)

    def forward(self, features: Tensor) -> Tensor:
        return (features - self.mean) / self.scale
