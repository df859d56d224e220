"""A bidirectional LSTM over many sequences at once, and its gradients."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lattice_ie.jit import Ints, Longs, kernel
from lattice_ie.lattice.batch import offsets_of, owners

Singles = NDArray[np.float32]
_HALF, _ONE = np.float32(0.5), np.float32(1.0)


class Weights(NamedTuple):
    """The first axis is the direction. The last has the input, forget and output gates, then the update."""

    input: Singles
    state: Singles
    bias: Singles


class Run(NamedTuple):
    """Rows are in order of step, and within a step the longest sequence is first."""

    word: Longs
    """By direction and row."""
    steps: list[int]
    """Where each step's rows begin."""
    inputs: Singles
    gates: Singles
    """After `tanh`. Half of one more than that is the logistic function."""
    cells: Singles
    squashed: Singles
    states: Singles


def run_lstm(
    weights: Weights,
    inputs: Singles,
    offsets: Ints,
    times: Callable[[Singles, Singles], Singles] = np.matmul,
    input_of: Longs | None = None,
) -> tuple[Singles, Run]:
    """Each word's states in the two directions, side by side. With `input_of`, words share their inputs."""
    lengths = np.diff(offsets)
    order = np.argsort(-lengths, kind="stable")
    steps = offsets_of(len(lengths) - np.cumsum(np.bincount(lengths))[:-1])
    step = owners(steps)
    sequence = order[np.arange(len(step)) - steps[step]]
    word = np.stack([offsets[sequence] + step, offsets[sequence + 1] - 1 - step]).astype(np.int64)
    size, weighted = weights.state.shape[1], times(np.stack([inputs, inputs]), weights.input)
    weighted += weights.bias
    rows = (word if input_of is None else input_of[word]) + np.array([[0], [len(inputs)]])
    gates = weighted.reshape(-1, 4 * size).take(rows, axis=0)
    run = Run(word, steps.tolist(), inputs, gates, *np.empty((3, 2, len(step), size), np.float32))
    for before, low, high in _steps(run):
        now = gates[:, low:high]
        if low:
            now += times(run.states[:, before : before + high - low], weights.state)
        np.tanh(now, out=now)
        _update_cells(gates, run.cells, before, low, high)
        np.tanh(run.cells[:, low:high], out=run.squashed[:, low:high])
        _emit(gates, run.squashed, run.states, low, high)
    outputs = np.empty((len(step), 2 * size), np.float32)
    outputs[word[0], :size], outputs[word[1], size:] = run.states
    return outputs, run


def lstm_gradients(weights: Weights, run: Run, by_output: Singles) -> tuple[Weights, Singles]:
    """Those of the weights and of the inputs."""
    size = weights.state.shape[1]
    by_state = np.stack([by_output[run.word[0], :size], by_output[run.word[1], size:]])
    by_cell, by_gate, earlier = np.zeros_like(by_state), np.empty_like(run.gates), np.zeros_like(by_state)
    back = np.ascontiguousarray(weights.state.mT)
    for before, low, high in reversed(_steps(run)):
        _gate_gradients(run.gates, run.cells, run.squashed, by_state, by_cell, by_gate, before, low, high)
        if low:
            by_state[:, before : before + high - low] += by_gate[:, low:high] @ back
            earlier[:, low:high] = run.states[:, before : before + high - low]
    by_read, by_input = by_gate @ weights.input.mT, np.empty_like(run.inputs, np.float32)
    by_input[run.word[0]] = by_read[0]
    by_input[run.word[1]] += by_read[1]
    read = run.inputs[run.word]
    return Weights(read.mT @ by_gate, earlier.mT @ by_gate, by_gate.sum(1, keepdims=True)), by_input


def _steps(run: Run) -> list[tuple[int, int, int]]:
    """Where the rows of the step before begin, and where this one's begin and end."""
    return list(zip([0, *run.steps], run.steps, run.steps[1:], strict=False))


@kernel
def _update_cells(gates: Singles, cells: Singles, before: int, low: int, high: int) -> None:
    size, remembers = cells.shape[2], _HALF if low else np.float32(0.0)
    for way in range(2):
        for row in range(low, high):
            gate, cell, old = gates[way, row], cells[way, row], cells[way, before + row - low]
            enter, keep, update = gate[:size], gate[size : 2 * size], gate[3 * size :]
            if not low:
                cell[:] = 0.0
            for at in range(size):
                cell[at] = _HALF * (_ONE + enter[at]) * update[at] + remembers * (_ONE + keep[at]) * old[at]


@kernel
def _emit(gates: Singles, squashed: Singles, states: Singles, low: int, high: int) -> None:
    size = states.shape[2]
    for way in range(2):
        for row in range(low, high):
            show, cell, state = gates[way, row, 2 * size :], squashed[way, row], states[way, row]
            for at in range(size):
                state[at] = _HALF * (_ONE + show[at]) * cell[at]


@kernel
def _gate_gradients(
    gates: Singles,
    cells: Singles,
    squashed: Singles,
    by_state: Singles,
    by_cell: Singles,
    by_gate: Singles,
    before: int,
    low: int,
    high: int,
) -> None:
    size, remembers = cells.shape[2], _HALF if low else np.float32(0.0)
    for way in range(2):
        for row in range(low, high):
            gate, found, earlier = gates[way, row], by_gate[way, row], before + row - low
            enter, keep, show, update = gate[:size], gate[size:], gate[2 * size :], gate[3 * size :]
            by_enter, by_keep, by_show, by_update = found, found[size:], found[2 * size :], found[3 * size :]
            cell, old, state = squashed[way, row], cells[way, earlier], by_state[way, row]
            own, passed = by_cell[way, row], by_cell[way, earlier]
            for at in range(size):
                own[at] += state[at] * _HALF * (_ONE + show[at]) * (_ONE - cell[at] * cell[at])
            for at in range(size):
                by_show[at] = state[at] * cell[at] * _HALF * (_ONE - show[at] * show[at])
            for at in range(size):
                by_enter[at] = own[at] * update[at] * _HALF * (_ONE - enter[at] * enter[at])
            for at in range(size):
                by_update[at] = own[at] * _HALF * (_ONE + enter[at]) * (_ONE - update[at] * update[at])
            for at in range(size):
                by_keep[at] = own[at] * old[at] * remembers * (_ONE - keep[at] * keep[at])
            for at in range(size):
                passed[at] = own[at] * remembers * (_ONE + keep[at])
