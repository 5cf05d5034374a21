from dataclasses import replace

import torch

import nesy
from nesy.datasets import digit_tuples
from nesy.training.concept_labels.supervision import label


def test_each_labelling_spends_its_budget_where_it_says():
    config = nesy.Config(nesy.Program("mnist-half"), concept_labels=9)
    examples = digit_tuples(config.program).head(300)

    def unsure():
        return (examples[:].images.mean((2, 3, 4))[..., None] * torch.arange(5)).double().softmax(2)

    def chosen(**changes):
        found = label(replace(config, **changes), examples, unsure)
        given = found.worlds >= 0
        assert torch.equal(
            nesy.datasets.mnist("train")[1][found.indices[given]], found.worlds[given]
        )
        return found.indices[given], found.worlds[given]

    assert chosen(labelling="plan")[1].tolist() == [2] * 9
    faintest = examples.indices.flatten()[examples[:].images.mean((2, 3, 4)).flatten().argsort()]
    assert set(chosen(labelling="entropy")[0].tolist()) == set(faintest[:9].tolist())
    assert set(chosen(concept_labels=3)[0].tolist()) < set(chosen()[0].tolist())
    assert len(chosen(concept_labels=0, concept_share=0.1)[0]) == 2 * 30
