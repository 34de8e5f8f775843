"""Layers whose weights carry a leading member axis.

Activations are [member, feature, row], so that a gate's values lie together in memory. An input may have
fewer entries than there are members: consecutive members then share one, and a single product serves them.
"""

import torch
from torch import Tensor
from torch.nn.functional import pad

from sstcast.models.nets.fused import GruSteps, TanhNetwork


def tanh(x: Tensor) -> Tensor:
    """On some processors torch's own is ten times slower than its sigmoid."""
    return x.tanh() if x.is_cuda else (x + x).sigmoid_().mul(2).sub_(1)


def linear(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """[input, in, row] with weights [member, out, in] and biases [member, out] gives [member, out, row]."""
    members, outputs, inputs = weight.shape
    if outputs == 1 and len(x) == members:  # thousands of tiny matrix products are slower than this
        return (x * weight.mT).sum(dim=1, keepdim=True) + bias[..., None]
    product = torch.baddbmm(bias.reshape(len(x), -1, 1), weight.reshape(len(x), -1, inputs), x)
    return product.view(members, outputs, -1)


def tanh_network(x: Tensor, weight: Tensor, bias: Tensor, output_weight: Tensor, output_bias: Tensor) -> Tensor:
    """`linear`, `tanh`, and `linear` again."""
    if output_weight.shape[1] > 1:
        return linear(tanh(linear(x, weight, bias)), output_weight, output_bias)
    return TanhNetwork.apply(_with_ones(x), weight, bias, output_weight) + output_bias[..., None]


def conv1d(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """[input, step, in, row] to [member, out, step, row]; zeros stand before the first step."""
    groups, steps, _, rows = x.shape
    kernel = weight.shape[-1]
    windows = pad(x, (0, 0, 0, 0, kernel - 1, 0)).unfold(1, kernel, 1)
    columns = windows.permute(0, 2, 4, 1, 3).reshape(groups, -1, steps * rows)
    return linear(columns, weight.flatten(2), bias).unflatten(2, (steps, rows))


def gru(x: Tensor, weight_ih: Tensor, weight_hh: Tensor, bias_ih: Tensor, bias_hh: Tensor) -> Tensor:
    """The last state of `nn.GRU`, [member, hidden, row], for x of [input, step, in, row]."""
    hidden = weight_hh.shape[2]
    # Both over a column of the state, the input and a one.
    from_state = torch.cat([weight_hh, torch.zeros_like(weight_ih), bias_hh[..., None]], dim=2)
    from_input = torch.cat([torch.zeros_like(weight_hh), weight_ih, bias_ih[..., None]], dim=2)
    state_to_gates, state_to_candidate = from_state.split(2 * hidden, dim=1)
    input_to_gates, input_to_candidate = from_input.split(2 * hidden, dim=1)
    weight = torch.cat([state_to_gates + input_to_gates, state_to_candidate, input_to_candidate], dim=1)
    return GruSteps.apply(x, weight)


def lstm(x: Tensor, weight_ih: Tensor, weight_hh: Tensor, bias_ih: Tensor, bias_hh: Tensor) -> Tensor:
    """The last output of `nn.LSTM`, [member, hidden, row], for x of [input, step, in, row]."""
    members, _, hidden = weight_hh.shape
    from_input = torch.cat([weight_ih, (bias_ih + bias_hh)[..., None]], dim=2)
    state = memory = x.new_zeros(members, hidden, x.shape[-1])
    for step in _steps_with_ones(x, members):
        summed = torch.bmm(from_input, step).baddbmm_(weight_hh, state)
        admit, forget, candidate, emit = summed.chunk(4, dim=1)
        memory = torch.addcmul(forget.sigmoid() * memory, admit.sigmoid(), tanh(candidate))
        state = emit.sigmoid() * tanh(memory)
    return state


def _with_ones(x: Tensor) -> Tensor:
    """A last input of ones lets a product add the biases."""
    return pad(x, (0, 0, 0, 1), value=1.0).contiguous()


def _steps_with_ones(x: Tensor, members: int) -> tuple[Tensor, ...]:
    """Each member's input at each step."""
    per_member = _with_ones(x)[:, None].expand(-1, members // len(x), -1, -1, -1).flatten(0, 1)
    return per_member.unbind(1)
