import torch
from encoders import write_random_encoder

from twigline.training.recipe import Thinning
from twigline.training.thinning import Thinner
from twigline.training.transformer import Dropout, Transformer


def test_thinning_cuts_the_parts_that_do_nothing(tmp_path):
    write_random_encoder(tmp_path / "encoder")
    encoder = Transformer(str(tmp_path / "encoder"), None, 0)
    (layer,) = encoder.layers
    with torch.no_grad():
        layer.attention_out.weight[:, :16] = layer.down.weight[:, ::2] = 0
    thinner = Thinner(encoder, Thinning(heads=0.5, units=0.5))
    inputs = [torch.randint(12, (3, 7))] * 3
    before = encoder(*inputs)
    (before * torch.randn_like(before)).sum().backward()

    assert thinner.cuts(0.01) == []
    for weights, dimension, kept in thinner.cuts(0.5):
        weights.data = weights.data.index_select(dimension, kept)
    assert (len(layer.query_key_value.weight), len(layer.up.weight)) == (3 * 16, 16)
    torch.testing.assert_close(encoder(*inputs), before)
    assert thinner.cuts(0.6) == []


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    dropout, ones = Dropout(0.25), torch.ones(301, 303)
    dropped = dropout(ones)
    assert abs((dropped == 0).float().mean() - 0.25) < 0.01
    assert abs(dropped.mean() - 1) < 0.01
    assert dropout.eval()(ones) is ones
