"""Measures TRL, or transformers with PEFT, on one job from stdin. The last line of stdout is the result."""

import json
import re
import resource
import sys
import tempfile
import time

import torch
from datasets import Dataset
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache, TrainerCallback
from trl import GRPOConfig, GRPOTrainer

job = json.load(sys.stdin)
tokenizer = AutoTokenizer.from_pretrained(job["model"])
lora = LoraConfig(r=8, lora_alpha=8, target_modules="all-linear", task_type="CAUSAL_LM")
accelerator = torch.accelerator.current_accelerator(check_available=True) if job["gpu"] else None
if job["gpu"] and not accelerator:
    sys.exit("PyTorch finds no GPU. Install a build for it, and name that Python in AGL_BENCH_PYTHON.")
spent = {"sampling": 0.0, "step": 0.0}


def perf_counter():
    if accelerator:
        torch.accelerator.synchronize()
    return time.perf_counter()


def load(precision):
    return AutoModelForCausalLM.from_pretrained(job["model"], dtype=getattr(torch, precision)).to(accelerator or "cpu")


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


def grpo(tasks, reward, tasks_per_step, **settings):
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
    trainer = GRPOTrainer(load(job["precision"]), reward, config, dataset, peft_config=lora, callbacks=[StepTimer()])
    trainer._generate = timed("sampling", trainer._generate)
    trainer.train()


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
        tasks, sampled = [{"prompt": job["rollouts"][0][0]}] * job["steps"], job["sampled"]
        alternating = lambda completions, **_: [index % 2 for index in range(len(completions))]
        grpo(tasks, alternating, 1, max_completion_length=sampled, generation_kwargs={"min_new_tokens": sampled})
    else:
        by_hand(job["rollouts"], job["sampled"])
    sampling, step = spent["sampling"] / job["steps"], spent["step"] / job["steps"]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {"sampling": sampling, "learning": step - sampling, "step": step, "peakBytes": peak}


print(json.dumps(measure()))
