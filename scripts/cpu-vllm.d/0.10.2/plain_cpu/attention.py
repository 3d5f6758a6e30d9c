"""Causal attention over the paged KV cache, in plain PyTorch."""

import torch
from torch.nn.functional import scaled_dot_product_attention
from vllm.v1.attention.backends import cpu_attn
from vllm.v1.attention.backends.utils import CommonAttentionMetadata


class Builder(cpu_attn.TorchSDPAMetadataBuilderV1):
    def build(
        self,
        common_prefix_len: int,
        common_attn_metadata: CommonAttentionMetadata,
        fast_build: bool = False,
    ) -> CommonAttentionMetadata:
        return common_attn_metadata


class Impl(cpu_attn.TorchSDPABackendImpl):
    def forward(
        self,
        layer: torch.nn.Module,
        query: torch.Tensor,
        key: torch.Tensor,
        value: torch.Tensor,
        kv_cache: torch.Tensor,
        batch: CommonAttentionMetadata | None,
        *args: object,
        **kwargs: object,
    ) -> torch.Tensor:
        if batch is None:  # warm-up run
            return query
        kv_shape = (-1, self.num_kv_heads, self.head_size)
        keys, values = (half.view(kv_shape) for half in kv_cache)
        keys[batch.slot_mapping] = key.view(kv_shape)
        values[batch.slot_mapping] = value.view(kv_shape)
        block = len(keys) // kv_cache.shape[1]

        query = query.view(-1, self.num_heads, self.head_size)
        out = torch.empty_like(query)
        starts = batch.query_start_loc_cpu.tolist()
        for i, length in enumerate(batch.seq_lens_cpu.tolist()):
            lo, hi = starts[i], starts[i + 1]
            blocks = batch.block_table_tensor[i, : -(-length // block)]
            k, v = (half.index_select(0, blocks).view(kv_shape)[:length] for half in kv_cache)
            mask = None
            if hi - lo > 1:  # the new tokens are the last ones of the sequence
                mask = torch.ones(hi - lo, length, dtype=torch.bool).tril(length - (hi - lo))
            q, k, v = (t.transpose(0, 1)[None] for t in (query[lo:hi], k, v))
            out[lo:hi] = scaled_dot_product_attention(
                q, k, v, attn_mask=mask, scale=self.scale, enable_gqa=True
            )[0].transpose(0, 1)
        return out.flatten(1)


class Backend(cpu_attn.TorchSDPABackend):
    @staticmethod
    def get_builder_cls() -> type[Builder]:
        return Builder

    @staticmethod
    def get_impl_cls() -> type[Impl]:
        return Impl
