"""A small library of the operations in a transformer, to stand for your own."""

import torch


def rms_norm(x, weight):
    wide = x.float()
    return (wide * torch.rsqrt(wide.square().mean(-1, keepdim=True) + 1e-6)).to(x.dtype) * weight


def softmax(x):
    powers = (x.float() - x.amax(-1, keepdim=True)).exp()
    return (powers / powers.sum(-1, keepdim=True)).to(x.dtype)


def swiglu(gate, up):
    return torch.nn.functional.silu(gate) * up


def attention(query, key, value):
    scores = query.float() @ key.float().mT / query.shape[-1] ** 0.5
    return softmax(scores).to(value.dtype) @ value


def top_k(logits):
    """Return the probabilities of the eight likeliest choices, and their places."""
    best, places = logits.topk(8)
    return softmax(best), places


@torch.no_grad()
def momentum_step(weight, velocity, gradient):
    """Update the weight and its velocity in place."""
    velocity.mul_(0.9).add_(gradient)
    return weight.sub_(velocity, alpha=1e-3), velocity
