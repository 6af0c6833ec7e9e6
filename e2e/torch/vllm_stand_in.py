"""Serves a model with transformers and PEFT through the routes of vLLM 0.35.0 that torchPolicy() uses.

    python vllm_stand_in.py MODEL    prints its URL

The first part of a path names a server. Each has its own weights, and some have a fault: `no-ids` leaves out token ids,
`raw` reports log-probs before temperature, and `stale` keeps the first weights that it was given.
"""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import torch
import xgrammar
from peft import PeftModel
from transformers import AutoModelForCausalLM, AutoTokenizer

MODEL, KEY, CONTEXT, MAX_STOP_STRINGS = sys.argv[1], "secret-key", 512, 4
# The fields of vLLM's CompletionRequest that this file acts on, and those that it needs at their neutral values.
FIELDS = {"model", "prompt", "max_tokens", "temperature", "top_p", "top_k", "seed", "stop", "stop_token_ids"}
FIELDS |= {"logprobs", "prompt_logprobs", "return_token_ids", "cache_salt", "structured_outputs"}
NEUTRAL = {"min_p": 0, "repetition_penalty": 1, "presence_penalty": 0, "frequency_penalty": 0, "watermarking": False}
NEUTRAL |= {"skip_special_tokens": False, "spaces_between_special_tokens": False}

tokenizer = AutoTokenizer.from_pretrained(MODEL)
servers = {}
one_at_a_time = threading.Lock()


def load(folder):
    return AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)


class Server:
    def __init__(self, kind):
        self.kind, self.models, self.first = kind, {"base": load(MODEL)}, None

    def keep(self, name, model):
        self.first = self.first or model
        self.models[name] = self.first if self.kind == "stale" else model

    def v1_models(self):
        return {"data": [{"id": name, "max_model_len": CONTEXT if name == "base" else None} for name in self.models]}

    def v1_load_lora_adapter(self, lora_name, lora_path, is_3d_lora_weight=False):
        assert lora_name not in self.models, "The lora adapter has already been loaded."
        model = PeftModel.from_pretrained(load(MODEL), lora_path)
        assert is_3d_lora_weight == any(".experts.lora_" in name for name in model.state_dict()), "fused 3D MoE weights"
        self.keep(lora_name, model)
        return f"Success: LoRA adapter '{lora_name}' added successfully."

    def v1_unload_lora_adapter(self, lora_name):
        del self.models[lora_name]
        return f"Success: LoRA adapter '{lora_name}' removed successfully."

    def collective_rpc(self, method, kwargs):
        assert method == "reload_weights"
        self.keep("base", load(kwargs["weights_path"]))
        return {"results": [None]}

    @torch.no_grad()
    def v1_completions(self, **request):
        assert all(name in FIELDS or NEUTRAL[name] == value for name, value in request.items())
        model, prompt, stops = self.models[request["model"]], request["prompt"], request.get("stop", [])
        assert len(stops) <= MAX_STOP_STRINGS and len(prompt) + request["max_tokens"] <= CONTEXT
        assert request.get("temperature", 1) <= 2, "temperature must be in [0, 2]"
        generator = torch.Generator().manual_seed(request.get("seed", 0))
        tokens, logprobs, finish = [], [], "length"
        matcher = matcher_of(model, **request)
        while len(tokens) < request["max_tokens"] and finish == "length":
            raw = model(torch.tensor([prompt + tokens])).logits[0, -1]
            logits = processed(constrained(raw, matcher), **request)
            token = (
                logits.argmax()
                if request.get("temperature") == 0
                else logits.softmax(0).multinomial(1, generator=generator)
            )
            tokens.append(token.item())
            assert not matcher or matcher.accept_token(tokens[-1])
            logprobs.append((raw if self.kind == "raw" else logits).log_softmax(0)[token].item())
            if tokens[-1] in request.get("stop_token_ids", []) or any(s in tokenizer.decode(tokens) for s in stops):
                finish = "stop"

        choice = {"index": 0, "text": tokenizer.decode(tokens), "finish_reason": finish}
        choice["token_ids"] = tokens if request.get("return_token_ids") and self.kind != "no-ids" else None
        choice["logprobs"] = {"token_logprobs": logprobs} if "logprobs" in request else None
        if "prompt_logprobs" in request:
            rows = model(torch.tensor([prompt])).logits[0].log_softmax(-1)
            choice["prompt_logprobs"] = [None, *({t: {"logprob": rows[i, t].item()}} for i, t in enumerate(prompt[1:]))]
        return {"choices": [choice]}


def matcher_of(model, /, structured_outputs=None, stop_token_ids=None, **_):
    """vLLM follows a grammar with this library too."""
    if structured_outputs:
        info = xgrammar.TokenizerInfo.from_huggingface(tokenizer, vocab_size=model.config.vocab_size, stop_token_ids=stop_token_ids)
        return xgrammar.GrammarMatcher(xgrammar.GrammarCompiler(info).compile_grammar(structured_outputs["grammar"]))


def constrained(logits, matcher):
    if not matcher:
        return logits
    bitmask, masked = xgrammar.allocate_token_bitmask(1, len(logits)), logits.clone()
    matcher.fill_next_token_bitmask(bitmask)
    xgrammar.apply_token_bitmask_inplace(masked, bitmask)
    return masked


def processed(logits, temperature=1, top_k=0, top_p=1, **_):
    if temperature == 0:
        return logits
    ranked, order = (logits / temperature).sort(descending=True)
    ranked[top_k or len(ranked) :] = -torch.inf
    shares = ranked.softmax(0)
    ranked[shares.cumsum(0) - shares >= top_p + (top_p == 1)] = -torch.inf
    return ranked[order.argsort()]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        _, kind, *route = self.path.split("/")
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        try:
            with one_at_a_time:
                servers[kind] = servers.get(kind) or Server(kind)
                status, answer = 200, getattr(servers[kind], "_".join(route))(**body)
        except Exception as error:
            status, answer = 400, {"error": {"message": repr(error)}}
        if route[0] == "v1" and self.headers.get("authorization") != f"Bearer {KEY}":
            status, answer = 401, {"error": "Unauthorized"}
        self.send_response(status)
        self.end_headers()
        self.wfile.write((answer if isinstance(answer, str) else json.dumps(answer)).encode())

    do_GET = do_POST

    def log_message(self, *_):
        pass


ThreadingHTTPServer.request_queue_size = 64
with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
    print(f"http://127.0.0.1:{http.server_port}", flush=True)
    http.serve_forever()
