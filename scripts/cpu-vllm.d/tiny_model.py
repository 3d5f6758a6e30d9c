"""Writes a 2-layer Llama with no weights file into the folder given."""

import json
import sys
from pathlib import Path
from pydoc_data.topics import topics

from tokenizers import ByteLevelBPETokenizer
from transformers import LlamaConfig, PreTrainedTokenizerFast

CHAT_TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def train_tokenizer() -> PreTrainedTokenizerFast:
    """Trains a byte-level BPE on the help text that ships with Python."""
    bpe = ByteLevelBPETokenizer()
    bpe.train_from_iterator(
        topics.values(),
        vocab_size=4096,
        min_frequency=1,
        special_tokens=["<|im_start|>", "<|im_end|>"],
        show_progress=False,
    )
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=bpe._tokenizer, eos_token="<|im_end|>")
    tokenizer.chat_template = CHAT_TEMPLATE
    return tokenizer


def name_portable_class(config_file: Path) -> None:
    """Both versions of vLLM share the model, and transformers 4 does not know the name that 5 writes."""
    config = json.loads(config_file.read_text())
    config["tokenizer_class"] = "PreTrainedTokenizerFast"
    config_file.write_text(json.dumps(config, indent=2))


def main(folder: str) -> None:
    tokenizer = train_tokenizer()
    tokenizer.save_pretrained(folder)
    name_portable_class(Path(folder, "tokenizer_config.json"))
    LlamaConfig(
        architectures=["LlamaForCausalLM"],
        vocab_size=len(tokenizer),
        hidden_size=64,
        intermediate_size=128,
        num_hidden_layers=2,
        num_attention_heads=2,
        max_position_embeddings=32768,
        dtype="float32",
        bos_token_id=None,
        eos_token_id=tokenizer.eos_token_id,
    ).save_pretrained(folder)


if __name__ == "__main__":
    main(sys.argv[1])
