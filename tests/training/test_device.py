import pytest
import torch

from embryo_core.training.estimators.fitting import can_train_on, device


def test_the_trial_step_passes_on_a_device_that_works_and_leaves_the_seed_alone():
    before = torch.get_rng_state()
    assert can_train_on(torch.device("cpu"))
    assert torch.equal(torch.get_rng_state(), before)


def test_a_device_that_takes_the_work_and_fails_only_at_the_result_is_passed_over():
    assert not can_train_on(torch.device("meta"))


@pytest.mark.filterwarnings("ignore:CUDA initialization")
def test_a_gpu_that_is_called_available_and_cannot_be_used_gives_way_to_the_cpu(monkeypatch):
    """Without a GPU, PyTorch's own CUDA code fails here, as it does on one that is too old."""
    expected = "cuda" if torch.cuda.is_available() else "cpu"
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert device.__wrapped__().type == expected
