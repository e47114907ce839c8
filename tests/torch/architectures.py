"""Small models of many families, with random weights and inputs of free sizes."""

from dataclasses import dataclass

import torch
import torchvision
from torch import nn
from torch.nn import functional as F
from torchvision import models


class Conformer(nn.Module):
    """Speech recognition, from the waveform to the scores of CTC."""

    def __init__(self):
        super().__init__()
        self.register_buffer("mel", torch.rand(33, 16))
        self.subsample = nn.Sequential(nn.Conv2d(1, 4, 3, 2), nn.ReLU(), nn.Conv2d(4, 4, 3, 2))
        self.project, self.norm = nn.Linear(12, 16), nn.LayerNorm(16)
        self.attention = nn.MultiheadAttention(16, 2, batch_first=True)
        self.convolution = nn.Sequential(
            nn.Conv1d(16, 32, 1),
            nn.GLU(1),
            nn.Conv1d(16, 16, 7, padding="same", groups=16),
            nn.BatchNorm1d(16),
            nn.SiLU(),
        )
        self.head = nn.Linear(16, 10)

    def forward(self, wave, lengths):
        spectrum = torch.stft(wave, 64, 16, window=torch.hann_window(64), return_complex=True)
        features = (spectrum.abs().pow(2).transpose(1, 2) @ self.mel).clamp(min=1e-5).log()
        x = self.project(self.subsample(features.unsqueeze(1)).transpose(1, 2).flatten(2))
        padding = torch.arange(x.size(1))[None] > lengths[:, None]
        y = self.norm(x)
        x = x + self.attention(y, y, y, key_padding_mask=padding)[0]
        x = x + self.convolution(x.masked_fill(padding[..., None], 0.0).mT).mT
        return self.head(x).log_softmax(-1)


class Vocoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.first = nn.utils.weight_norm(nn.Conv1d(8, 8, 5, padding=2, padding_mode="replicate"))
        self.up = nn.ConvTranspose1d(8, 8, 8, 4, 2)
        self.dilated = nn.Conv1d(8, 18, 3, dilation=3, padding=3)

    def forward(self, mel):
        x = self.dilated(F.leaky_relu(self.up(self.first(mel)), 0.1))
        magnitude, phase = x.chunk(2, 1)
        spectrum = torch.polar(magnitude.exp(), phase.sin())
        return torch.istft(spectrum, 16, 4, window=torch.hann_window(16))


class DiffusionUNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.time, self.first = nn.Linear(8, 16), nn.Conv2d(4, 8, 3, padding=1)
        self.norm, self.down = nn.GroupNorm(2, 8), nn.Conv2d(8, 8, 3, 2)
        self.query, self.text = nn.Linear(8, 8), nn.Linear(6, 16)
        self.last = nn.Conv2d(16, 16, 3, padding=1)

    def forward(self, latent, step, text):
        angles = step[:, None].float() * torch.exp(-torch.arange(4) / 4)
        time = self.time(torch.cat([angles.sin(), angles.cos()], -1))
        scale, shift = time[:, :, None, None].chunk(2, 1)
        skip = F.silu(self.norm(self.first(latent)) * (1 + scale) + shift)
        x = self.down(F.pad(skip, (0, 1, 0, 1)))
        n, c, h, w = x.shape
        query = self.query(x.view(n, c, h * w).transpose(1, 2)).view(n, -1, 2, 4).transpose(1, 2)
        key, value = self.text(text).unflatten(-1, (2, 2, 4)).permute(2, 0, 3, 1, 4).unbind(0)
        attended = F.scaled_dot_product_attention(query, key, value)
        x = x + attended.transpose(2, 3).reshape(n, c, h, w)
        x = F.interpolate(x, size=skip.shape[-2:], mode="nearest")
        x = F.pixel_shuffle(self.last(torch.cat([x, skip], 1)), 2)
        return F.interpolate(x, scale_factor=1.5, mode="bilinear")


class StateSpace(nn.Module):
    """A selective scan in its quadratic form, then a long convolution by Fourier transform."""

    def __init__(self):
        super().__init__()
        self.embed, self.norm = nn.Embedding(20, 8), nn.RMSNorm(8)
        self.expand, self.select = nn.Linear(8, 32), nn.Linear(16, 10)
        self.mix = nn.Conv1d(16, 16, 4, padding=3, groups=16)
        self.decay = nn.Parameter(torch.rand(16))

    def forward(self, tokens):
        length = tokens.size(1)
        x, gate = self.expand(self.norm(self.embed(tokens))).chunk(2, -1)
        x = F.silu(self.mix(x.transpose(1, 2))[..., :length]).transpose(1, 2)
        step, b, c = self.select(x).split([2, 4, 4], -1)
        total = -F.softplus(step).cumsum(1).transpose(1, 2)
        is_past = torch.ones(length, length, dtype=torch.bool).tril()
        weights = (total[..., None] - total[..., None, :]).masked_fill(~is_past, -1e9).exp()
        y = torch.einsum("bln,bsn,bhls,bshp->blhp", c, b, weights, x.unflatten(-1, (2, 8)))
        y = y.flatten(2) * F.silu(gate)
        kernel = torch.exp(-torch.outer(torch.arange(length), self.decay))
        spectrum = torch.fft.rfft(y, 2 * length, 1) * torch.fft.rfft(kernel, 2 * length, 0)
        return torch.fft.irfft(spectrum, 2 * length, 1)[:, :length]


class Experts(nn.Module):
    """Routing by a capacity, whose sizes are formulas, and then by data."""

    def __init__(self):
        super().__init__()
        self.router, self.weights = nn.Linear(8, 4), nn.Parameter(torch.rand(4, 8, 8))
        self.experts = nn.ModuleList(nn.Linear(8, 8) for _ in range(2))

    def forward(self, x):
        tokens = x.flatten(0, 1)
        scores = self.router(tokens).softmax(-1)
        gates, picked = scores.t().topk((tokens.size(0) + 3) // 4)
        routed = torch.bmm(tokens[picked], self.weights) * gates.unsqueeze(-1)
        y = torch.zeros_like(tokens).index_add(0, picked.flatten(), routed.flatten(0, 1))
        choice = F.one_hot(scores.topk(2).indices, 4).permute(2, 1, 0)
        for i, expert in enumerate(self.experts):
            rank, rows = torch.where(choice[i])
            y.index_add_(0, rows, expert(tokens[rows]) * scores[rows, rank, None])
        return y.view_as(x)


class Recommender(nn.Module):
    """Attention over a history, a factorization machine, and a cross network."""

    def __init__(self):
        super().__init__()
        self.items, self.tags = nn.Embedding(20, 8, padding_idx=0), nn.EmbeddingBag(20, 8)
        self.interest = nn.Sequential(nn.Linear(24, 8), nn.PReLU(), nn.Linear(8, 1))
        self.cross, self.head = nn.Bilinear(8, 8, 8), nn.Linear(12, 1)
        self.register_buffer("edges", torch.linspace(0, 1, 9))

    def forward(self, history, item, tags, price):
        past, target = self.items(history), self.items(item)
        wide = target.unsqueeze(1).expand_as(past)
        scores = self.interest(torch.cat([past, wide, past * wide], -1)).squeeze(-1)
        weights = torch.where(history > 0, scores, -1e9).softmax(1)
        user = torch.matmul(weights.unsqueeze(1), past).squeeze(1)
        bucket = self.items(torch.bucketize(price, self.edges))
        fields = torch.stack([user, target, self.tags(tags), bucket], 1)
        pairs = fields.sum(1).square() - fields.square().sum(1)
        rows, columns = torch.triu_indices(3, 3, 1).unbind(0)
        dots = (fields @ fields.mT)[:, rows, columns]
        cosine = F.cosine_similarity(user, target).unsqueeze(1)
        return self.head(torch.hstack([self.cross(pairs, target), dots, cosine])).sigmoid()


class Detector(nn.Module):
    """Boxes from a grid of anchors, suppression, and a second stage on the regions left."""

    def __init__(self):
        super().__init__()
        self.stem, self.head = nn.Conv2d(3, 8, 3, 2, 1), nn.Conv2d(8, 5, 1)
        self.offsets = nn.Conv2d(8, 18, 3, padding=1)
        self.deformed = torchvision.ops.DeformConv2d(8, 8, 3, padding=1)
        self.classes = nn.Linear(32, 3)

    def forward(self, image):
        x = F.max_pool2d(F.mish(self.stem(image)), 3, 2, 1, ceil_mode=True)
        x = self.deformed(x, self.offsets(x))
        rows, columns = torch.arange(x.size(2)), torch.arange(x.size(3))
        centres = torch.stack(torch.meshgrid(columns, rows, indexing="xy"), -1).view(-1, 2)
        cells = self.head(x)[0].flatten(1).t()
        boxes = torch.cat([centres - cells[:, :2].exp(), centres + cells[:, 2:4].exp()], 1)
        is_likely = cells[:, 4] > cells[:, 4].mean()
        boxes, scores = boxes[is_likely], cells[:, 4][is_likely]
        boxes = boxes[torch.ops.torchvision.nms(boxes, scores, 0.5)]
        regions = torch.ops.torchvision.roi_align(x, F.pad(boxes, (1, 0)), 1.0, 2, 2, 2, True)
        return boxes, self.classes(regions.flatten(1))


class GraphAttention(nn.Module):
    def __init__(self):
        super().__init__()
        self.project, self.score = nn.Linear(6, 8), nn.Linear(8, 1)

    def forward(self, nodes, edges):
        count = nodes.size(0)
        source, target = torch.cat([edges, torch.arange(count).repeat(2, 1)], 1).unbind(0)
        x = self.project(nodes).view(-1, 2, 4)
        scores = self.score(torch.cat([x[source], x.index_select(0, target)], -1)).exp()
        index = target.view(-1, 1, 1).expand_as(scores)
        totals = scores.new_zeros(count, 2, 1).scatter_add_(0, index, scores)
        messages = x[source] * scores / totals[target]
        x = torch.zeros_like(x).scatter_reduce(0, index.expand_as(messages), messages, "amax")
        return torch.cdist(F.normalize(x.flatten(1)), nodes.new_ones(3, 8)).argmin(1)


class Translator(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(20, 8)
        self.transformer = nn.Transformer(8, 2, 1, 1, 16, batch_first=True)

    def forward(self, source, target):
        length = target.size(1)
        mask = torch.full((length, length), -1e9).triu(1)
        x = self.transformer(self.embed(source), self.embed(target), None, mask, tgt_is_causal=True)
        return F.cross_entropy(F.linear(x, self.embed.weight).transpose(1, 2), target)


@dataclass
class Architecture:
    """An input is written as for `--input`. Integer inputs hold 0 and 1."""

    build: object
    inputs: list
    runs: list  # Values of the symbols. Graphs are made at the first.
    forms: tuple = ("export", "core", "script", "trace")
    depends_on_data: bool = False


def sizes(names, *rows):
    return [dict(zip(names.split(), row)) for row in rows]


# Where PyTorch cannot script the model, freeze all of its weights, or run the result.
UNSCRIPTED = ("export", "core", "trace")
IMAGE = ["float32[n,3,h,w]"]
IMAGES = sizes("n h w", (2, 96, 128), (1, 65, 71), (3, 127, 80), (0, 70, 70), (1, 1, 1))
SEQUENCES = sizes("n s t", (3, 7, 5), (1, 1, 1), (2, 9, 2), (0, 3, 3), (2, 0, 1))


def shuffle_net():
    return models.ShuffleNetV2([1, 2, 1], [4, 8, 16, 32, 32], 10)


def conv_next():
    stages = [models.convnext.CNBlockConfig(*stage) for stage in [(8, 16, 1), (16, None, 1)]]
    return models.ConvNeXt(stages, num_classes=10)


def swin():
    return models.SwinTransformer([4, 4], 8, [2, 1], [2, 2], [4, 4])


def video_net():
    video = models.video.resnet
    return video.VideoResNet(video.BasicBlock, [video.Conv2Plus1D] * 4, [1] * 4, video.R2Plus1dStem)


ARCHITECTURES = {
    "conformer": Architecture(
        Conformer,
        ["float32[n,samples]", "int64[n]"],
        sizes("n samples", (2, 400), (1, 96), (3, 1001), (1, 95), (0, 400)),
        UNSCRIPTED,
    ),
    "vocoder": Architecture(Vocoder, ["float32[n,8,s]"], SEQUENCES, UNSCRIPTED),
    "diffusion": Architecture(
        DiffusionUNet,
        ["float32[n,4,h,w]", "int64[n]", "float32[n,s,6]"],
        sizes("n h w s", (2, 12, 16, 5), (1, 2, 3, 1), (3, 9, 7, 2), (1, 1, 4, 2), (2, 8, 8, 0)),
    ),
    "state_space": Architecture(StateSpace, ["int64[n,s]"], SEQUENCES),
    "experts": Architecture(Experts, ["float32[n,s,8]"], SEQUENCES, depends_on_data=True),
    "recommender": Architecture(
        Recommender, ["int64[n,s]", "int64[n]", "int64[n,t]", "float32[n]"], SEQUENCES
    ),
    "detector": Architecture(Detector, IMAGE, IMAGES, depends_on_data=True),
    "graph_attention": Architecture(GraphAttention, ["float32[s,6]", "int64[2,t]"], SEQUENCES),
    "translator": Architecture(Translator, ["int64[n,s]", "int64[n,t]"], SEQUENCES, UNSCRIPTED),
    "shuffle_net": Architecture(shuffle_net, IMAGE, IMAGES),
    "conv_next": Architecture(conv_next, IMAGE, IMAGES, UNSCRIPTED),
    "dense_net": Architecture(lambda: models.DenseNet(4, (2, 2), 8, 2), IMAGE, IMAGES),
    "swin": Architecture(swin, IMAGE, IMAGES, forms=("script", "trace")),
    "video": Architecture(
        video_net,
        ["float32[n,3,t,h,w]"],
        sizes("n t h w", (2, 18, 36, 40), (1, 1, 1, 1), (1, 5, 17, 9)),
    ),
}
