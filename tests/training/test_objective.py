"""Every target token has the same weight in the loss, independent of the comment length."""

from dataclasses import replace

import pytest
import torch
from toy_systems import ToySystem

from glossator.generation.generator import CommentGenerator, GenerationRequest
from glossator.training.config import TrainingLimits
from glossator.training.dataset import Dataset
from glossator.training.loop import Datasets, run_training_loop
from glossator.training.preparation import encode_examples
from glossator.training.process_group import ProcessGroup
from glossator.training.trainer import Trainer


@pytest.mark.parametrize("variant", ["transformer", "rnn"])
def test_more_frequent_comment_wins_despite_its_length(variant, tmp_path):
    toy = ToySystem(f"{variant} batch=2 schedule=linear warm_up=0 learning_rate=0.01 beam=1")
    short, long = "opens", "locks the barn gate well now"
    texts = [short] * 2 + [long] * 4
    examples = [replace(toy.examples[0], summary=text) for text in texts]
    dataset = Dataset(encode_examples(examples, toy.preset, toy.vocabulary, "farm"))
    assert dataset.mean_target_length == pytest.approx((2 * 2 + 4 * 7) / 6)
    trainer = Trainer(toy.model, toy.preset, ProcessGroup(torch.device("cpu")))
    run_training_loop(trainer, Datasets(dataset, dataset), TrainingLimits(updates=90))
    generator = CommentGenerator(toy.write(tmp_path / "model"))
    assert generator.generate_comment(GenerationRequest(examples[0].excerpt)).summary == long
