"""Measures TRL, or transformers with PEFT, on one job from stdin. The last line of stdout is the result."""

import base64
import io
import json
import re
import resource
import sys
import tempfile
import time

import torch
from datasets import Dataset
from peft import LoraConfig, get_peft_model
from PIL import Image
from transformers import (
    AutoModelForCausalLM,
    AutoModelForImageTextToText,
    AutoProcessor,
    AutoTokenizer,
    DynamicCache,
    TrainerCallback,
)
from trl import GRPOConfig, GRPOTrainer

job = json.load(sys.stdin)
tokenizer = AutoTokenizer.from_pretrained(job["model"])
sees = job.get("kind") == "pictures"
# With no adapter on the tower, no gradient passes through it.
tower = r"model\.(vision_model|connector)\..*" if sees else None
lora = LoraConfig(r=8, lora_alpha=8, target_modules="all-linear", exclude_modules=tower, task_type="CAUSAL_LM")
accelerator = torch.accelerator.current_accelerator(check_available=True) if job["gpu"] else None
if job["gpu"] and not accelerator:
    sys.exit("PyTorch finds no GPU. Install a build for it, and name that Python in AGL_BENCH_PYTHON.")
spent = {"sampling": 0.0, "step": 0.0}


def perf_counter():
    if accelerator:
        torch.accelerator.synchronize()
    return time.perf_counter()


def load(precision):
    kind = AutoModelForImageTextToText if sees else AutoModelForCausalLM
    return kind.from_pretrained(job["model"], dtype=getattr(torch, precision)).to(accelerator or "cpu")


def timed(name, function):
    def wrapper(*args, **kwargs):
        start = perf_counter()
        result = function(*args, **kwargs)
        spent[name] += perf_counter() - start
        return result

    return wrapper


def calculator_reward(completions, answer, **_):
    def value(reply):
        call = re.search(r"calc\(([\d\s.+\-*/()]*)\)", reply)
        try:
            return "**" not in call[1] and eval(call[1])
        except Exception:
            return None

    return [float(value(reply[0]["content"]) == right) for reply, right in zip(completions, answer)]


class StepTimer(TrainerCallback):
    def on_step_begin(self, *_, **__):
        self.start = perf_counter()

    def on_step_end(self, *_, **__):
        spent["step"] += perf_counter() - self.start


def grpo(tasks, reward, tasks_per_step, processor=None, **settings):
    config = GRPOConfig(
        output_dir=tempfile.gettempdir(),
        use_cpu=not accelerator,
        bf16=job["precision"] == "bfloat16",
        # TRL's default is to recompute activations, which is slower, and these steps fit without it.
        gradient_checkpointing=False,
        num_generations=8,
        per_device_train_batch_size=8,
        gradient_accumulation_steps=tasks_per_step,
        max_steps=job["steps"],
        learning_rate=1e-3,
        lr_scheduler_type="constant",
        shuffle_dataset=False,
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
        **settings,
    )
    dataset = Dataset.from_list(tasks)
    parts = dict(processing_class=processor, peft_config=lora, callbacks=[StepTimer()])
    trainer = GRPOTrainer(load(job["precision"]), reward, config, dataset, **parts)
    trainer._generate = timed("sampling", trainer._generate)
    trainer.train()


def groups(tasks, tasks_per_step, processor=None):
    """Replies of a fixed length, whose rewards never tie."""
    alternating = lambda completions, **_: [index % 2 for index in range(len(completions))]
    lengths = dict(max_completion_length=job["sampled"], generation_kwargs={"min_new_tokens": job["sampled"]})
    grpo(tasks, alternating, tasks_per_step, processor, **lengths)


def pictures():
    processor = AutoProcessor.from_pretrained(
        job["model"], size={"longest_edge": job["imageSize"]}, padding_side="left"
    )
    images = [Image.open(io.BytesIO(base64.b64decode(file))) for file in job["pictures"]]
    chat = [
        {"role": "user", "content": [{"type": "image", "image": images[0]}, {"type": "text", "text": job["question"]}]}
    ]
    [prompt] = processor.apply_chat_template(chat, add_generation_prompt=True, tokenize=True)
    assert len(prompt) == job["promptTokens"], "The two sides have different prompts."
    tasks = [{"prompt": [{"role": "user", "content": job["question"]}], "image": image} for image in images]
    groups(tasks, len(tasks), processor)


def by_hand(rollouts, sampled):
    """Each turn reads only its new tokens, and keeps the key-value cache. Then a row for each rollout trains."""
    model = get_peft_model(load(job["precision"]), lora)
    optimizer = torch.optim.AdamW([weight for weight in model.parameters() if weight.requires_grad], lr=1e-3)
    generate = timed("sampling", model.generate)
    start = perf_counter()
    rows, scored = torch.empty((len(rollouts), 0), dtype=torch.long, device=model.device), []
    cache = DynamicCache(config=model.config)
    for turn in zip(*rollouts):
        rows = torch.cat([rows, tokenizer(list(turn), return_tensors="pt").input_ids.to(model.device)], 1)
        scored += range(rows.shape[1], rows.shape[1] + sampled)
        settings = dict(min_new_tokens=sampled, max_new_tokens=sampled, do_sample=True, top_k=0)
        rows = generate(input_ids=rows, attention_mask=torch.ones_like(rows), past_key_values=cache, **settings)
    del cache
    model.train()
    # Rows train one at a time. A long one fits in memory only if its activations are recomputed.
    if rows.shape[1] > 4096:
        model.gradient_checkpointing_enable()
    scored = torch.tensor(scored, device=model.device)
    for index, row in enumerate(rows):
        logits = model(row[None], logits_to_keep=scored - 1, use_cache=False).logits[0]
        ((-1) ** index * torch.nn.functional.cross_entropy(logits.float(), row[scored])).backward()
    optimizer.step()
    spent["step"] += perf_counter() - start


def measure():
    if job.get("kind") == "quickstart":
        grpo(job["tasks"], calculator_reward, 8, max_completion_length=20)
    elif job.get("kind") == "group":
        groups([{"prompt": job["rollouts"][0][0]}] * job["steps"], 1)
    elif sees:
        pictures()
    else:
        by_hand(job["rollouts"], job["sampled"])
    sampling, step = spent["sampling"] / job["steps"], spent["step"] / job["steps"]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {"sampling": sampling, "learning": step - sampling, "step": step, "peakBytes": peak}


if accelerator and "rollouts" in job:
    measure()  # As in engine.ts, to load and compile the kernels.
    spent.update(sampling=0.0, step=0.0)
print(json.dumps(measure()))
