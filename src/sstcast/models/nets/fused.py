"""Two layers whose slopes are written out, because autograd would make more calls and more passes over their values.

Shapes are as in `layers`, and `of_a` is the slope of the loss in a. The tests compare them with torch's own layers.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

SHORT_AXIS = 8  # too few floats to fill a processor's vectors

tanh_backward = torch.ops.aten.tanh_backward.grad_input  # of a slope and a tanh's value: slope * (1 - value ** 2)


class TanhNetwork(torch.autograd.Function):
    """A tanh layer and one output, which has no bias.

    Its values are [input, hidden, member, row]: with the members side by side, even tiny networks make long vectors.
    """

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor, output_weight: Tensor) -> Tensor:
        """x is [input, in, row], and its last `in` is ones, for the bias. Gives [member, 1, row]."""
        inputs, _, rows = x.shape
        hidden = weight.shape[1]

        def side_by_side(weights: Tensor) -> Tensor:
            """[member, hidden, in] as [input, hidden, member, in]."""
            return weights.unflatten(0, (inputs, -1)).transpose(1, 2)

        with_bias = torch.cat([side_by_side(weight), side_by_side(bias[..., None])], dim=3)
        to_output = side_by_side(output_weight.mT).contiguous()
        units = _tanh_in_place(torch.bmm(with_bias.flatten(1, 2), x)).view(inputs, hidden, -1, rows)
        ctx.save_for_backward(x, with_bias, to_output, units)
        return _sum_of_products(units, to_output).view(-1, 1, rows)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, slope: Tensor) -> tuple[Tensor | None, Tensor, Tensor, Tensor]:
        x, with_bias, to_output, units = ctx.saved_tensors
        inputs, hidden, members, rows = units.shape
        slope = slope.reshape(inputs, 1, members, rows)
        scratch = units * slope
        of_output_weight = scratch.sum(dim=3).mT.reshape(-1, 1, hidden)
        # The output's weights are the same in every row, so they can wait until the rows are summed.
        of_sums = tanh_backward(slope, units, grad_input=scratch).flatten(1, 2)
        # The same product either way. It is quicker with its long side last.
        of_weights = torch.bmm(x, of_sums.mT).mT if x.shape[1] <= SHORT_AXIS else torch.bmm(of_sums, x.mT)
        of_weights = of_weights.view(with_bias.shape).mul_(to_output).transpose(1, 2)
        of_x = torch.bmm((with_bias * to_output).flatten(1, 2).mT, of_sums) if ctx.needs_input_grad[0] else None
        return of_x, of_weights[..., :-1].flatten(0, 1), of_weights[..., -1].flatten(0, 1), of_output_weight


class GruSteps(torch.autograd.Function):
    """A GRU's last state. Each step is one product of `weight` with a column of the state, the input and a one."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor) -> Tensor:
        """x is [input, step, in, row]. `weight` is [member, 4 * hidden, hidden + in + 1], and gives in turn the reset
        gate, the update gate, the state's share of the candidate, and the input's."""
        inputs, steps, _, rows = x.shape
        members, hidden = len(weight), weight.shape[1] // 4
        # The slopes need every step's values. A forecast writes each over the last, and so stays in the cache.
        slots = steps + 1 if any(ctx.needs_input_grad) else 1
        columns = x.new_empty(slots, members, weight.shape[2], rows)
        sums = x.new_empty(slots, members, 4 * hidden, rows)
        columns[0, :, :hidden] = 0
        columns[:, :, -1] = 1
        column, summed = columns.unbind(), sums.unbind()
        state = columns[:, :, :hidden].unbind()
        step_input = columns[:, :, hidden:-1].unflatten(1, (inputs, -1)).unbind()
        gates = sums[:, :, : 2 * hidden].unbind()
        reset, update, from_state, candidate = _by_step(sums)
        for step, values in enumerate(x[:, :, None].unbind(1)):
            now, after = step % slots, (step + 1) % slots
            step_input[now].copy_(values)
            torch.bmm(weight, column[now], out=summed[now])
            gates[now].sigmoid_()
            _tanh_in_place(candidate[now].addcmul_(reset[now], from_state[now]))
            torch.lerp(candidate[now], state[now], update[now], out=state[after])
        ctx.save_for_backward(weight, columns, sums)
        ctx.inputs = inputs
        return state[-1].clone()

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, of_state: Tensor) -> tuple[Tensor | None, Tensor]:
        weight, columns, sums = ctx.saved_tensors
        hidden = of_state.shape[1]
        state, column = columns[:, :, :hidden].unbind(), columns.unbind()
        reset, update, from_state, candidate = _by_step(sums)
        of_sums = torch.empty_like(sums[0])
        of_reset, of_update, of_from_state, of_from_input = of_sums.chunk(4, dim=1)
        state_weight, of_state_sums = weight[:, : 3 * hidden, :hidden].mT.contiguous(), of_sums[:, : 3 * hidden]
        of_weight = weight.new_zeros(weight.mT.shape)  # this way round, its products are quicker
        of_sums_by_row = of_sums.mT
        of_steps = []
        for step in reversed(range(len(column) - 1)):
            passed_back = of_state * update[step]
            of_candidate = of_state - passed_back
            # The new state less the candidate is update * (old state - candidate), as the gate's slope needs.
            torch.sub(state[step + 1], candidate[step], out=of_update).mul_(of_candidate)
            tanh_backward(of_candidate, candidate[step], grad_input=of_from_input)
            torch.mul(of_from_input, reset[step], out=of_from_state)
            torch.mul(of_from_state, from_state[step], out=of_reset).addcmul_(of_reset, reset[step], value=-1)
            of_weight.baddbmm_(column[step], of_sums_by_row)
            of_state = passed_back.baddbmm_(state_weight, of_state_sums)
            if ctx.needs_input_grad[0]:
                of_members = torch.bmm(weight[:, :, hidden:-1].mT, of_sums)
                of_steps.append(of_members.unflatten(0, (ctx.inputs, -1)).sum(dim=1))
        return torch.stack(of_steps[::-1], dim=1) if of_steps else None, of_weight.mT


def _sum_of_products(units: Tensor, weights: Tensor) -> Tensor:
    """Over the second axis. A few units are quicker one by one, with no array of all the products."""
    if units.shape[1] > SHORT_AXIS or not units.is_cpu:
        return (units * weights).sum(dim=1)
    total = units[:, 0] * weights[:, 0]
    for unit in range(1, units.shape[1]):
        total.addcmul_(units[:, unit], weights[:, unit])
    return total


def _by_step(sums: Tensor) -> list[tuple[Tensor, ...]]:
    """The four parts of [step, member, 4 * hidden, row], each as its steps."""
    return [part.unbind() for part in sums.chunk(4, dim=2)]


def _tanh_in_place(x: Tensor) -> Tensor:
    """On some processors NumPy's is ten times as fast as torch's."""
    if not x.is_cpu:
        return x.tanh_()
    values = x.numpy()
    np.tanh(values, out=values)
    return x
