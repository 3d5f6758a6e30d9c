"""Causal attention over the paged KV cache, in plain PyTorch."""

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from vllm.v1.attention.backend import CommonAttentionMetadata
from vllm.v1.attention.backends import cpu_attn


class Builder(cpu_attn.CPUAttentionMetadataBuilder):
    def build(
        self,
        common_prefix_len: int,
        common_attn_metadata: CommonAttentionMetadata,
        fast_build: bool = False,
    ) -> CommonAttentionMetadata:
        return common_attn_metadata


class Impl(cpu_attn.CPUAttentionBackendImpl):
    """The cache's shape is blocks, heads, tokens of a block, and a key followed by its value."""

    def do_kv_cache_update(
        self, layer: torch.nn.Module, key: Tensor, value: Tensor, kv_cache: Tensor, slot_mapping: Tensor
    ) -> None:
        block = kv_cache.shape[2]
        kv_cache[slot_mapping // block, :, slot_mapping % block] = torch.cat((key, value), dim=-1)

    def forward(
        self,
        layer: torch.nn.Module,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        kv_cache: Tensor,
        batch: CommonAttentionMetadata | None,
        output: Tensor,
        **scales: object,
    ) -> Tensor:
        if batch is None:  # warm-up run
            return output
        block = kv_cache.shape[2]
        starts = batch.query_start_loc.tolist()
        for i, length in enumerate(batch.seq_lens[: batch.num_reqs].tolist()):
            lo, hi = starts[i], starts[i + 1]
            blocks = batch.block_table_tensor[i, : -(-length // block)]
            cached = kv_cache.index_select(0, blocks).transpose(0, 1).flatten(1, 2)
            k, v = cached[None, :, :length].float().chunk(2, dim=-1)
            mask = None
            if hi - lo > 1:  # the new tokens are the last ones of the sequence
                mask = torch.ones(hi - lo, length, dtype=torch.bool).tril(length - (hi - lo))
            q = query[None, lo:hi].transpose(1, 2).float()
            attended = scaled_dot_product_attention(q, k, v, attn_mask=mask, scale=self.scale, enable_gqa=True)
            output[lo:hi] = attended[0].transpose(0, 1)
        return output


class Backend(cpu_attn.CPUAttentionBackend):
    @staticmethod
    def get_builder_cls() -> type[Builder]:
        return Builder

    @staticmethod
    def get_impl_cls() -> type[Impl]:
        return Impl
