"""Records what transformers and PEFT compute for chats with images.

    python record_vision.py                    writes fixtures/smolvlm: a tiny random-weight model, and pictures
    python record_vision.py MODEL FOLDER SIZE  records a model with a random adapter, on images of that size
"""

import json
import os
import sys
from pathlib import Path

import peft
import torch
import transformers as hf
from PIL import Image, ImageDraw, ImageOps
from safetensors.torch import save_file
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

FIXTURE = Path("fixtures/smolvlm")
TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{% for part in m.content %}"
    "{% if part.type == 'image' %}<image>{% else %}{{ part.text }}{% endif %}{% endfor %}<end_of_utterance>\n"
    "{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
# A name with a dot is a picture. The first two chats differ only in that.
CHATS = [
    ["wide.png", "What is this?"],
    ["clear.png", "What is this?"],
    ["Compare ", "wide.png", " with ", "turned.jpg", "."],
    ["grey.png", "grey.png"],
]


def write_pictures(folder):
    def picture(mode, size, background):
        image = Image.new(mode, size, background)
        pen = ImageDraw.Draw(image)
        pen.ellipse((4, 4, size[0] // 2, size[1] - 4), fill="red")
        pen.text((size[0] // 2, size[1] // 3), "42", fill="blue")
        return image

    folder.mkdir(parents=True)
    picture("RGB", (150, 61), "yellow").save(folder / "wide.png")
    picture("RGBA", (50, 47), (0, 90, 0, 0)).save(folder / "clear.png")
    picture("L", (20, 20), 200).save(folder / "grey.png")
    exif = Image.Exif()
    exif[0x0112] = 6  # The camera was held on its side.
    picture("RGB", (90, 40), "white").save(folder / "turned.jpg", exif=exif)


def write_model(folder):
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    bytewise = Tokenizer(models.BPE({symbol: index for index, symbol in enumerate(alphabet)}, []))
    bytewise.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    bytewise.decoder = decoders.ByteLevel()
    marks = ["<|im_start|>", "<end_of_utterance>", "<image>", "<fake_token_around_image>", "<global-img>"]
    bytewise.add_special_tokens(marks + [f"<row_{r}_col_{c}>" for r in (1, 2) for c in (1, 2)])
    tokenizer = hf.PreTrainedTokenizerFast(tokenizer_object=bytewise, eos_token=marks[1])
    images = hf.Idefics3ImageProcessor(size=dict(longest_edge=64), max_image_size=dict(longest_edge=32))
    hf.Idefics3Processor(images, tokenizer, image_seq_len=16, chat_template=TEMPLATE).save_pretrained(folder)
    sizes = dict(hidden_size=16, intermediate_size=24, num_hidden_layers=2, num_attention_heads=2)
    config = hf.Idefics3Config(
        text_config=dict(sizes, model_type="llama", vocab_size=len(tokenizer), eos_token_id=257, bos_token_id=None),
        vision_config=dict(sizes, image_size=32, patch_size=4),
        image_token_id=258,
        pad_token_id=None,
    )
    model = hf.Idefics3ForConditionalGeneration(config)
    for name, weight in model.named_parameters():
        torch.nn.init.normal_(weight, mean=float("norm" in name and "weight" in name), std=0.2)
    model.to(torch.bfloat16).save_pretrained(folder)


def record(name, folder, size=None, spread=0.01):
    processor = hf.AutoProcessor.from_pretrained(name)
    if size:
        processor.image_processor.size = hf.image_utils.SizeDict(longest_edge=int(size))
    model = hf.AutoModelForImageTextToText.from_pretrained(name, dtype=torch.float32)
    model = peft.get_peft_model(model, peft.LoraConfig(r=2, lora_alpha=2, target_modules=r".*text_model.*_proj"))
    trained = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
    for name, weight in trained.items():
        if "lora_B" in name:
            torch.nn.init.normal_(weight, std=spread)
    model.save_pretrained(folder / "adapter")
    (folder / "adapter/README.md").unlink()

    rows = []
    for parts in CHATS:
        is_picture = lambda part: part.endswith((".png", ".jpg"))
        content = [dict(type="image") if is_picture(part) else dict(type="text", text=part) for part in parts]
        text = processor.apply_chat_template([dict(role="user", content=content)], add_generation_prompt=True)
        images = [ImageOps.exif_transpose(Image.open(FIXTURE / "pictures" / part)) for part in parts if is_picture(part)]
        inputs = processor(text=text, images=images, return_tensors="pt")
        prompt, response = inputs.pop("input_ids")[0].tolist(), processor.tokenizer.encode(" A red oval.")
        del inputs["attention_mask"]
        logits = model(input_ids=torch.tensor([prompt + response]), **inputs).logits[0, len(prompt) - 1 : -1]
        logprobs = logits.log_softmax(-1)[range(len(response)), response]
        logprobs.sum().backward()
        rows.append(dict(parts=parts, prompt=prompt, response=response, logprobs=logprobs.tolist()))
    expected = dict(imageToken=model.config.image_token_id, rows=rows)
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")
    save_file({name.replace(".default", ""): w.grad for name, w in trained.items()}, folder / "gradients.safetensors")


torch.manual_seed(0)
# PEFT writes down the model's path, so it is a relative one.
os.chdir(Path(__file__).parent)
if len(sys.argv) > 1:
    record(sys.argv[1], Path(sys.argv[2]), *sys.argv[3:])
else:
    write_pictures(FIXTURE / "pictures")
    write_model(FIXTURE / "model")
    record(str(FIXTURE / "model"), FIXTURE, spread=0.2)
