"""transformers' side of vision.interop.test.ts. Each line of input is a job in JSON, and gets a line with its result."""

import base64
import io
import json
import sys

import numpy
import torch
import transformers as hf
from peft import PeftModel
from PIL import Image
from safetensors.torch import save_file

TEMPLATE = """{% for m in messages %}<|im_start|>{{ m.role }}
{% if m.content is string %}{{ m.content }}{% else %}
{% for part in m.content %}{{ part.text or "<|vision_start|><|image_pad|><|vision_end|>" }}{% endfor %}
{% endif %}<|im_end|>
{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}"""


def create_qwen3_5(out, tokenizer):
    """A layer of linear attention and one of full, whose positions have three axes. In bfloat16, as the real one is."""
    start, image, end, video = "<|vision_start|>", "<|image_pad|>", "<|vision_end|>", "<|video_pad|>"
    tokenizer = hf.AutoTokenizer.from_pretrained(tokenizer)
    tokenizer.add_tokens([start, image, end, video], special_tokens=True)
    sizes = dict(hidden_size=32, intermediate_size=48, initializer_range=0.2)
    rope = dict(rope_type="default", rope_theta=100.0, partial_rotary_factor=0.75, mrope_section=[2, 2, 2])
    full = dict(num_attention_heads=2, num_key_value_heads=1, head_dim=16, rope_parameters=rope)
    linear = dict(linear_key_head_dim=8, linear_value_head_dim=8, linear_num_key_heads=2, linear_num_value_heads=4)
    layers = dict(num_hidden_layers=2, layer_types=["linear_attention", "full_attention"])
    config = hf.Qwen3_5Config(
        text_config=dict(**sizes, **full, **linear, **layers, vocab_size=len(tokenizer), tie_word_embeddings=True),
        vision_config=dict(**sizes, depth=1, num_heads=2, patch_size=4, out_hidden_size=32, num_position_embeddings=16),
        image_token_id=tokenizer.convert_tokens_to_ids(image),
        video_token_id=tokenizer.convert_tokens_to_ids(video),
        tie_word_embeddings=True,
    )
    hf.AutoModelForImageTextToText.from_config(config, dtype=torch.bfloat16).save_pretrained(out)
    images = hf.Qwen2VLImageProcessor(patch_size=4, size={"shortest_edge": 64, "longest_edge": 4096})
    hf.Qwen3VLProcessor(images, tokenizer, hf.Qwen3VLVideoProcessor(), chat_template=TEMPLATE).save_pretrained(out)


def draw(width, height, seed):
    """A PNG of noise, in base64."""
    pixels, file = numpy.random.default_rng(seed).integers(256, size=(height, width, 3), dtype="uint8"), io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    return base64.b64encode(file.getvalue()).decode()


def score(model, chats, response, adapter=None, gradient=None, **settings):
    """Each chat's prompt, and the log-probs of `response` after it. The gradient of their sum goes to that file."""
    # An export must itself ask for 32 bits.
    dtype = torch.float32 if adapter else "auto"
    loaded, loading = hf.AutoModelForImageTextToText.from_pretrained(model, dtype=dtype, output_loading_info=True)
    assert not any(loading.values()), loading
    if adapter:
        loaded = PeftModel.from_pretrained(loaded, adapter, is_trainable=True).eval()
    prepare, results = hf.AutoProcessor.from_pretrained(model), []
    for parts in chats:
        content = [{"type": "text", "text": part} if isinstance(part, str) else {"type": "image"} for part in parts]
        text = prepare.apply_chat_template([{"role": "user", "content": content}], add_generation_prompt=True)
        images = [Image.open(io.BytesIO(base64.b64decode(part["data"]))) for part in parts if isinstance(part, dict)]
        inputs = prepare([images] if images else None, [text + response], return_tensors="pt", **settings)
        [tokens], start = inputs["input_ids"], -len(response)
        logprobs = loaded(**inputs).logits[0, start - 1 : -1].log_softmax(-1).gather(1, tokens[start:, None])[:, 0]
        logprobs.sum().backward()
        results.append({"prompt": tokens[:start].tolist(), "logprobs": logprobs.tolist()})
    if gradient:
        weights = {name.replace(".default.", "."): w.grad for name, w in loaded.named_parameters() if w.requires_grad}
        save_file(weights, gradient)
    return results


torch.manual_seed(0)
for line in sys.stdin:
    job, arguments = json.loads(line)
    print(json.dumps(globals()[job](**arguments)), flush=True)
