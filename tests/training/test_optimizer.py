"""The batched Muon against the one in PyTorch."""

import pytest
import torch
from torch import nn

from glossator.presets.preset import Preset
from glossator.training.optimizer import Optimizer
from glossator.training.process_group import ProcessGroup


@pytest.mark.parametrize("shape", [(8, 24), (24, 8)])
def test_muon_matches_pytorch(shape):
    torch.manual_seed(0)
    model = nn.Sequential(nn.LayerNorm(1), *(nn.Linear(*shape, bias=False) for _ in range(2)))
    actual = [layer.weight for layer in model[1:]]
    expected = [nn.Parameter(weight.detach().clone()) for weight in actual]
    preset = Preset.load("glossator", ["weight_decay=0.5"])
    optimizer = Optimizer(model, preset, torch.float32, ProcessGroup(torch.device("cpu")))
    reference = torch.optim.Muon(expected, 0.1, 0.5, adjust_lr_fn="match_rms_adamw")
    for _ in range(5):
        for weight, reference_weight in zip(actual, expected, strict=True):
            weight.grad = reference_weight.grad = torch.randn_like(weight)
        optimizer.step(0.1)
        reference.step()
    # An update moves a weight by about 0.02, and PyTorch computes it in bfloat16.
    torch.testing.assert_close(actual, expected, rtol=0, atol=0.004)
