"""Layers whose weights carry a leading member axis.

Activations are [member, feature, row], so that a gate's values lie together in memory. An input may have
fewer entries than there are members: consecutive members then share one, and a single product serves them.
"""

import torch
from torch import Tensor
from torch.nn.functional import glu, pad


def tanh(x: Tensor) -> Tensor:
    """On some processors torch's own is ten times slower than its sigmoid."""
    return x.tanh() if x.is_cuda else (x + x).sigmoid_().mul(2).sub_(1)


def reading_sigmoids(weight: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
    """The layer that makes of sigmoid(2a) what this one makes of tanh(a), which is 2 sigmoid(2a) - 1.

    Rescaling the weights once is cheaper than rescaling every activation, forwards and backwards.
    """
    return 2 * weight, bias - weight.sum(dim=2)


def linear(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """[input, in, row] with weights [member, out, in] and biases [member, out] gives [member, out, row]."""
    members, outputs, inputs = weight.shape
    if outputs == 1 and len(x) == members:  # thousands of tiny matrix products are slower than this
        return (x * weight.mT).sum(dim=1, keepdim=True) + bias[..., None]
    product = torch.baddbmm(bias.reshape(len(x), -1, 1), weight.reshape(len(x), -1, inputs), x)
    return product.view(members, outputs, -1)


def conv1d(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """[input, step, in, row] to [member, out, step, row]; zeros stand before the first step."""
    groups, steps, _, rows = x.shape
    kernel = weight.shape[-1]
    windows = pad(x, (0, 0, 0, 0, kernel - 1, 0)).unfold(1, kernel, 1)
    columns = windows.permute(0, 2, 4, 1, 3).reshape(groups, -1, steps * rows)
    return linear(columns, weight.flatten(2), bias).unflatten(2, (steps, rows))


def gru(x: Tensor, weight_ih: Tensor, weight_hh: Tensor, bias_ih: Tensor, bias_hh: Tensor) -> Tensor:
    """The last state of `nn.GRU`, [member, hidden, row], for x of [input, step, in, row]."""
    members, _, hidden = weight_hh.shape
    # The state is carried as (h + 1) / 2, so that the candidate is a sigmoid too, of twice its input.
    weight_hh, bias_hh = reading_sigmoids(weight_hh, bias_hh)
    input_weights = torch.cat([weight_ih, bias_ih[..., None]], dim=2)
    input_to_gates, input_to_new = input_weights.split(2 * hidden, dim=1)

    def reordered(weight: Tensor) -> Tensor:
        """`glu` wants the state's share of the candidate, then the reset gate that scales it."""
        gates, new = weight.split(2 * hidden, dim=1)
        return torch.cat([2 * new, gates], dim=1)

    from_state = reordered(weight_hh)
    # The input's product adds the state's biases too, but leaves out its own share of the candidate.
    gates_only = pad(input_to_gates, (0, 0, 0, hidden))
    state_biases = pad(bias_hh[..., None], (x.shape[2], 0))
    from_input = reordered(gates_only + state_biases)
    input_to_new = 2 * input_to_new
    state = x.new_full((members, hidden, x.shape[-1]), 0.5)
    for step in _steps_with_ones(x, members):
        summed = torch.bmm(from_input, step).baddbmm_(from_state, state)
        # Parts that are not views of the sum may change in place.
        to_reset, update = summed.unsafe_split(2 * hidden, dim=1)
        new = glu(to_reset, dim=1).baddbmm_(input_to_new, step).sigmoid_()
        state = torch.lerp(new, state, update.sigmoid_())
    return 2 * state - 1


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


def _steps_with_ones(x: Tensor, members: int) -> tuple[Tensor, ...]:
    """Each member's input at each step. A row of ones lets the input's product add the biases."""
    padded = pad(x, (0, 0, 0, 1), value=1.0).contiguous()
    per_member = padded[:, None].expand(-1, members // len(x), -1, -1, -1).flatten(0, 1)
    return per_member.unbind(1)
