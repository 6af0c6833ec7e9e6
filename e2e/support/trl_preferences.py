"""Reads jobs as JSON, and prints the loss and the gradient that TRL's KTOTrainer or DPOTrainer computes for each."""

import json
import sys
from contextlib import redirect_stdout
from tempfile import TemporaryDirectory

import torch
import trl
from datasets import Dataset
from peft import PeftModel, load_peft_weights, set_peft_model_state_dict
from transformers import AutoModelForCausalLM, AutoTokenizer

TRAINERS = {"kto": (trl.KTOTrainer, trl.KTOConfig), "dpo": (trl.DPOTrainer, trl.DPOConfig)}


def run(method, settings, lines, model, reference, adapter):
    base = AutoModelForCausalLM.from_pretrained(model, dtype=torch.float32)
    adapted = PeftModel.from_pretrained(base, reference, is_trainable=True)
    trainer_class, config_class = TRAINERS[method]
    data = Dataset.from_list(lines)
    with TemporaryDirectory() as out:
        plain = dict(use_cpu=True, bf16=False, gradient_checkpointing=False, report_to="none")
        args = config_class(out, per_device_train_batch_size=len(lines), **plain, **settings)
        # Only the evaluation set keeps its order, on which KTO's estimate of the KL depends.
        trainer = trainer_class(
            adapted, args=args, train_dataset=data, eval_dataset=data, processing_class=AutoTokenizer.from_pretrained(model)
        )
    # The trainer has copied the adapter that it was given, as its reference.
    set_peft_model_state_dict(adapted, load_peft_weights(adapter, device="cpu"))
    adapted.train()
    loss = trainer.compute_loss(adapted, trainer.data_collator(list(trainer.eval_dataset)))
    loss.backward()
    weights = [(name, weight) for name, weight in adapted.named_parameters() if ".default." in name]
    return dict(
        loss=loss.item(),
        gradient={name.replace(".default.", "."): weight.grad.flatten().tolist() for name, weight in weights},
        metrics={name: values[-1] for name, values in trainer._metrics["train"].items()},
    )


with redirect_stdout(sys.stderr):
    results = [run(**job) for job in json.load(sys.stdin)]
print(json.dumps(results))
