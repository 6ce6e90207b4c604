"""Self-attention for bfloat16 on a CPU, where PyTorch's fused kernel gains nothing over float32.

Plain matrix products do use the CPU's bfloat16 instructions. Over blocks of queries that stay in its cache,
they make a DINOv2 at 896x448 about twice as fast.
"""

from typing import Any

from corruptions.models.networks import Network, import_transformers

_NAME = "corruptions_blocks"
_QUERIES_AT_ONCE = 256


def blocked_attention(
    module: Any, query: Any, key: Any, value: Any, mask: None, *, scaling: float, **_: Any
) -> Any:
    """Tensors come as (batch, head, token, channel), and transformers wants tokens before heads in return."""
    result = query.new_empty(query.shape)
    for head in range(query.shape[1]):
        queries = query[:, head] * scaling
        keys, values = key[:, head].mT.contiguous(), value[:, head].contiguous()
        for start in range(0, query.shape[2], _QUERIES_AT_ONCE):
            block = slice(start, start + _QUERIES_AT_ONCE)
            result[:, head, block] = (queries[:, block] @ keys).softmax(dim=-1) @ values
    return result.transpose(1, 2).contiguous(), None


def attend_in_blocks(network: Network) -> None:
    """Switch a network whose attention has no mask or bias, as DINOv2's has not, to the blocked form."""
    import_transformers().AttentionInterface.register(_NAME, blocked_attention)
    network.module.set_attn_implementation(_NAME)
