"""Reads batches of rewards and log-probs as JSON, and prints the advantages, losses and gradients that TRL computes."""

import inspect
import json
import sys
import textwrap
from collections import defaultdict
from types import SimpleNamespace

import torch
from trl import GRPOTrainer, RLOOTrainer
from trl.rewards import get_soft_overlong_punishment

torch.set_default_dtype(torch.float64)
ONE_PROCESS = SimpleNamespace(device="cpu", num_processes=1, gather=lambda x: x, reduce=lambda x, reduction: x)
SWITCHED_OFF = dict(
    top_entropy_quantile=1.0, aux_loss_enabled=False, off_policy_mask_threshold=None, use_adaptive_entropy=False,
    reward_clip_range=None, normalize_advantages=False, vllm_importance_sampling_clip_min=None,
)


def stand_in(settings):
    """What TRL's methods read from their trainer, with no model behind it."""
    return SimpleNamespace(
        **SWITCHED_OFF,
        **settings,
        args=SimpleNamespace(delta=settings["delta"], use_bias_correction_kl=False),
        model=SimpleNamespace(training=False),
        accelerator=ONE_PROCESS,
        multi_objective_aggregation="sum_then_normalize",
        vllm_importance_sampling_correction=True,
        vllm_importance_sampling_mode="token_truncate",
        _entropy_bonus_enabled=settings["entropy_coef"] > 0,
        _metrics=defaultdict(lambda: defaultdict(list)),
    )


def advantages_of(trainer_class, trainer, rewards_per_func, group_size):
    """TRL has no function for this, so the lines are run from the middle of the method that holds them."""
    source = inspect.getsource(trainer_class._generate_and_score_completions)
    start = source.index("        unscorable_mask = ")
    end = source.index("\n", source.index("advantages = torch.nan_to_num(advantages"))
    trainer.reward_weights = torch.ones(rewards_per_func.size(1))
    scope = dict(vars(sys.modules[trainer_class.__module__]))
    scope.update(self=trainer, rewards_per_func=rewards_per_func, num_generations=group_size, device="cpu")
    exec(textwrap.dedent(source[start:end]), scope)
    return scope["advantages"]


def run(settings, group_size, rollouts, rloo=False, overlong=None):
    trainer_class, trainer = RLOOTrainer if rloo else GRPOTrainer, stand_in(settings)
    column = lambda name: torch.nn.utils.rnn.pad_sequence([torch.tensor(r[name]).double() for r in rollouts], True)
    rewards = [[float("nan") if r["reward"] is None else float(r["reward"]) for r in rollouts]]
    if overlong:
        rewards.append(get_soft_overlong_punishment(*overlong)([r["mask"] for r in rollouts]))
    advantages = advantages_of(trainer_class, trainer, torch.tensor(rewards).T, group_size)

    mask, logps, entropies = column("mask"), column("current").requires_grad_(), column("entropy").requires_grad_()
    trainer._get_per_token_logps_and_entropies = lambda *_, **__: (logps, entropies, None)
    inputs = dict(
        prompt_ids=mask, prompt_mask=mask, completion_ids=mask, completion_mask=mask, advantages=advantages,
        old_per_token_logps=column("learner"), old_logps=(column("learner") * mask).sum(1),
        ref_per_token_logps=column("initial"), sampling_per_token_logps=column("sampler"), num_items_in_batch=mask.sum(),
    )
    loss = trainer_class._compute_loss(trainer, None, inputs)
    gradients = torch.autograd.grad(loss, [logps, entropies], materialize_grads=True)
    d_logprobs, d_entropy = ([row[: len(r["mask"])] for row, r in zip(g.tolist(), rollouts)] for g in gradients)
    return dict(advantages=advantages.tolist(), loss=loss.item(), dLogprobs=d_logprobs, dEntropy=d_entropy)


print(json.dumps([run(**batch) for batch in json.load(sys.stdin)]))
