import pytest
import torch

from sstcast.models.nets.architectures import ARCHITECTURES
from tests.models.nets.twins import DEVICES, twin


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("inputs", [1, 2, 6], ids=["all share an input", "some share", "none share"])
@pytest.mark.parametrize(("name", "steps", "hidden"), [*((name, 7, 5) for name in ARCHITECTURES), ("mlp", 2, 9)])
def test_outputs_and_gradients_agree_with_torchs_own_layers(name, steps, hidden, inputs, device):
    torch.manual_seed(0)
    net = ARCHITECTURES[name](steps=steps, predictors=3, hidden=hidden)
    weights = (0.5 * torch.randn(6, sum(net.sizes), dtype=torch.float64)).requires_grad_()
    x = torch.randn(inputs, 11, steps, 3, dtype=torch.float64, requires_grad=True)
    upstream = torch.randn(6, 11, dtype=torch.float64)

    outputs = net(weights.to(device), x.to(device).movedim(1, -1)).cpu()
    weight_gradient, input_gradient = torch.autograd.grad(outputs, [weights, x], upstream)

    for member in range(6):
        module = twin(net, weights[member])
        expected = module(x[member * inputs // 6])[:, 0]
        expected.backward(upstream[member])
        torch.testing.assert_close(outputs[member], expected)
        torch.testing.assert_close(weight_gradient[member], torch.cat([p.grad.flatten() for p in module.parameters()]))
    torch.testing.assert_close(input_gradient, x.grad)
    with torch.no_grad():  # a forecast keeps no steps
        torch.testing.assert_close(net(weights.to(device), x.to(device).movedim(1, -1)).cpu(), outputs)


@pytest.mark.parametrize("name", ["gru", "lstm"])
def test_memory_is_a_fixed_offset_to_the_bias_that_sets_how_slowly_a_unit_forgets(name):
    torch.manual_seed(0)
    net = ARCHITECTURES[name](steps=10, predictors=3, hidden=4, memory=2)
    weights, x = torch.randn(1, sum(net.sizes)), torch.randn(1, 5, 10, 3)
    module, offsets = twin(net, weights[0]), net.bias_offsets(x)
    module.cell.bias_hh_l0.data += offsets
    torch.testing.assert_close(net(weights, x.movedim(1, -1))[0], module(x[0])[:, 0])
    kept = offsets[4:8].sigmoid()
    torch.testing.assert_close(1 / (1 - kept[[0, -1]]), torch.tensor([2.0, 20.0]))
