"""The compiled kernels that vLLM's CPU model runner calls, in plain PyTorch.

A batch holds some of the running requests. `states` gives each one's row in the
tables of all requests, and `starts` gives where its tokens begin in the batch.
There are no draft tokens: that runner has no speculative decoding.
"""

from collections.abc import Iterator

import torch
from torch import Tensor

__all__ = [
    "apply_logit_bias_cpu",
    "combine_sampled_and_draft_tokens_cpu",
    "compute_slot_mapping_cpu",
    "gather_block_table_cpu",
    "get_prompt_logprobs_token_ids_cpu",
    "gumbel_sample_cpu",
    "init_cpu_memory_env",
    "post_update_cpu",
    "prepare_pos_seq_lens_cpu",
    "prepare_prefill_inputs_cpu",
]


def spans(states: Tensor, starts: Tensor) -> Iterator[tuple[int, int, int]]:
    """Yields each request's row, and the start and end of its tokens in the batch."""
    bounds = starts.tolist()
    return zip(states.tolist(), bounds, bounds[1:])


def init_cpu_memory_env(nodes: list[int]) -> None:
    """Leaves memory unbound to any NUMA node."""


def gather_block_table_cpu(table: Tensor, out: Tensor, states: Tensor, blocks: Tensor, padded: int) -> None:
    out[: len(states)] = table[states]


def compute_slot_mapping_cpu(
    table: Tensor,
    slots: Tensor,
    states: Tensor,
    starts: Tensor,
    positions: Tensor,
    block_size: int,
    enabled: bool,
    padding: int,
) -> None:
    slots.fill_(padding)
    if not enabled:
        return
    rows = states.repeat_interleave(starts[: len(states) + 1].diff())
    positions = positions[: len(rows)]
    slots[: len(rows)] = table[rows, positions // block_size] * block_size + positions % block_size


def prepare_prefill_inputs_cpu(
    inputs: Tensor,
    next_tokens: Tensor,
    states: Tensor,
    starts: Tensor,
    tokens: Tensor,
    prompt_lengths: Tensor,
    computed: Tensor,
) -> None:
    for state, start, end in spans(states, starts):
        done = int(computed[state])
        if done < prompt_lengths[state]:
            inputs[start:end] = tokens[state, done : done + end - start]


def prepare_pos_seq_lens_cpu(
    states: Tensor, starts: Tensor, computed: Tensor, positions: Tensor, lengths: Tensor
) -> None:
    starts = starts[: len(states) + 1]
    counts = starts.diff()
    lengths.zero_()
    lengths[: len(states)] = computed[states] + counts
    offsets = (computed[states] - starts[:-1]).repeat_interleave(counts)
    positions[: len(offsets)] = torch.arange(len(offsets)) + offsets


def combine_sampled_and_draft_tokens_cpu(
    inputs: Tensor,
    states: Tensor,
    last_sampled: Tensor,
    starts: Tensor,
    lengths: Tensor,
    prompt_lengths: Tensor,
    *drafts: object,
) -> Tensor:
    """Feeds each decoding request its last token, and returns where the logits are wanted."""
    last = starts[1 : len(states) + 1].long() - 1
    decoding = lengths[: len(states)] > prompt_lengths[states]
    inputs[last[decoding]] = last_sampled.view(-1)[states[decoding]].to(inputs.dtype)
    return last


def get_prompt_logprobs_token_ids_cpu(
    count: int, starts: Tensor, states: Tensor, computed: Tensor, tokens: Tensor
) -> Tensor:
    """Returns the token that follows each of the batch's."""
    following = torch.zeros(count, dtype=torch.int64)
    for state, start, end in spans(states, starts):
        first = int(computed[state]) + 1
        known = tokens[state, first : first + end - start]
        following[start : start + len(known)] = known
    return following


def apply_logit_bias_cpu(
    logits: Tensor,
    states: Tensor,
    positions: Tensor,
    allowed_counts: Tensor,
    allowed: Tensor,
    bias_counts: Tensor,
    biased: Tensor,
    biases: Tensor,
    least_lengths: Tensor,
    stop_counts: Tensor,
    restore: Tensor,
    stops: Tensor,
    check_masked: bool,
) -> None:
    """Applies min_tokens, which is all that a benchmark asks of this kernel."""
    if allowed_counts[states].any() or bias_counts[states].any():
        raise NotImplementedError("cpu-vllm has no logit_bias or allowed_token_ids")
    too_short = positions + 1 < least_lengths[states]
    for row in too_short.nonzero().view(-1).tolist():
        state = states[row]
        logits[row, stops[state, : stop_counts[state]]] = -torch.inf


def gumbel_sample_cpu(
    logits: Tensor,
    states: Tensor,
    temperatures: Tensor,
    seeds: Tensor,
    positions: Tensor,
    apply_temperature: bool,
    *unused: object,
) -> Tensor:
    sampled = logits.argmax(dim=1)
    generator = torch.Generator()
    requests = zip(temperatures[states].tolist(), seeds[states].tolist(), positions.tolist())
    for row, (temperature, seed, position) in enumerate(requests):
        if temperature == 0:
            continue
        generator.manual_seed(hash((seed, position)))
        scaled = logits[row] / temperature if apply_temperature else logits[row]
        noise = -torch.rand(scaled.shape, generator=generator).log_().neg_().log_()
        sampled[row] = (scaled + noise).argmax()
    return sampled


def post_update_cpu(
    states: Tensor,
    computed: Tensor,
    last_sampled: Tensor,
    token_counts: Tensor | None,
    sampled: Tensor,
    sampled_counts: Tensor,
    rejected: Tensor,
    starts: Tensor,
    tokens: Tensor,
    lengths: Tensor,
) -> None:
    computed[states] += starts[: len(states) + 1].diff()
    has_token = sampled_counts > 0  # a request in the middle of its prompt has none
    states = states[has_token]
    new = sampled[has_token, 0]
    last_sampled.view(-1)[states] = new.to(last_sampled.dtype)
    tokens[states, lengths[states]] = new.to(tokens.dtype)
    lengths[states] += 1
    if token_counts is not None:
        token_counts[states, new] += 1
