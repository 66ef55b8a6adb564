import pytest
import torch

from glossator.nn.kernels import Dropout, compute_target_probabilities


@pytest.mark.parametrize("seed", range(5))
def test_target_probabilities_and_gradients_match_softmax(seed):
    torch.manual_seed(seed)
    states, table = torch.randn(9, 6, requires_grad=True), torch.randn(11, 6, requires_grad=True)
    target_ids, weights = torch.randint(11, (9,)), torch.randn(9)
    reference = (states @ table.T).softmax(-1)[torch.arange(9), target_ids]
    actual, expected = (
        (probabilities, *torch.autograd.grad(probabilities @ weights, (states, table)))
        for probabilities in (compute_target_probabilities(states, table, target_ids), reference)
    )
    torch.testing.assert_close(actual, expected)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("probability", [0.0, 0.01, 0.1, 0.5, 0.9, 1.0])
def test_dropout_zeroes_its_fraction_and_rescales_the_rest(probability, dtype):
    torch.manual_seed(0)
    output = Dropout(probability)(torch.ones(333, 301, dtype=dtype)).float()
    assert (output == 0).float().mean().item() == pytest.approx(probability, abs=0.005)
    torch.testing.assert_close(
        output[output != 0] * (1 - probability), output[output != 0].sign(), atol=0.005, rtol=0
    )


def test_dropout_is_identity_in_eval_mode():
    x = torch.randn(5, 7)
    assert torch.equal(Dropout(0.5).eval()(x), x)
