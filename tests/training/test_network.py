"""The network computes the same function in training, in incremental decoding and as graphs."""

import copy
import random
from collections import Counter

import numpy as np
import onnx
import pytest
import torch
from safetensors.torch import load

from glossator.artifacts.manifest import DECODER_FILE, ENCODER_FILE, THRESHOLD_KINDS, WEIGHTS_FILE
from glossator.artifacts.model_directory import ModelDirectory
from glossator.backends.onnx.beam_search import BeamConfig, TopTokens, run_beam_search
from glossator.backends.onnx.runtime import OnnxRuntime
from glossator.encoding.encoder_inputs import build_encoder_inputs
from glossator.encoding.subword_vocabulary import END, MAX_TEXT_LENGTH, START, SubwordVocabulary
from glossator.generation.generator import CommentGenerator, GenerationRequest
from glossator.java.excerpts import Excerpt
from glossator.java.sites import Kind, Tag
from glossator.nn.incremental_decoding import EncoderGraph, TransformerStep
from glossator.nn.transformer import Transformer
from glossator.presets.preset import Preset
from glossator.training.dataset import Dataset, EncodedExamples, map_dataset, write_dataset
from glossator.training.export import export_network, restore_network
from glossator.training.process_group import ProcessGroup
from glossator.training.trainer import Trainer

CODE = "int twice(int size) {\n  int more = size * 2;\n  log(more);\n  return more;\n}"
TASKS = [
    (
        Excerpt(Kind.METHOD, "twice", "Sizes", CODE),
        {None: "doubles the size", Tag("param", "size"): "the size", Tag("return"): "more"},
    ),
    (Excerpt(Kind.SNIPPET, "twice", "Sizes", CODE, (3, 3)), {None: "log it"}),
    (Excerpt(Kind.FIELD, "A", "Sizes", "A"), {None: "the least size"}),
    (Excerpt(Kind.FIELD, "maxSize", "", "long maxSize = 9;"), {None: "the most"}),
]


class MemorizedModel:
    """A tiny model that has memorized `TASKS`."""

    def __init__(self, preset, directory):
        self.preset = preset
        tokens = [
            token
            for excerpt, _ in TASKS
            for stream in build_encoder_inputs(excerpt, preset)
            for segment in stream
            for token in segment.tokens
        ]
        words = Counter(token.value for token in tokens)
        words.update(word for _, texts in TASKS for word in " ".join(texts.values()).split())
        self.vocabulary = SubwordVocabulary.train(
            words, Counter(token.type for token in tokens), 500
        )
        self.examples = [self._encode_example(*task) for task in TASKS]
        write_dataset(directory, [EncodedExamples.from_examples(self.examples)])
        self.dataset = Dataset(map_dataset(directory, self.preset.cue_length))
        [self.batch] = self.dataset.sample_batches(len(TASKS), len(TASKS))
        torch.manual_seed(0)
        self.model = Transformer(preset, len(self.vocabulary))
        self.untrained = copy.deepcopy(self.model)
        trainer = Trainer(self.model, preset, ProcessGroup(torch.device("cpu")))
        length = self.dataset.mean_target_length
        self.losses = [
            float(trainer.update_weights([self.batch], 0.01, n, length)) for n in range(1, 41)
        ]

    def _encode_example(self, excerpt, texts):
        targets = [
            (token_id, position, *self.vocabulary.encode_prompt(tag))
            for tag, text in texts.items()
            for position, token_id in enumerate([*self.vocabulary.encode_text(text), END])
        ]
        sources = map(self.vocabulary.encode_stream, build_encoder_inputs(excerpt, self.preset))
        return [np.array(rows, np.int16) for rows in (*sources, targets)]

    def create_step_function(self, model, sources):
        """Returns a PyTorch step function for beam search."""
        module = TransformerStep(model, self.preset)
        encoded = EncoderGraph(model)(*(torch.tensor(rows).long() for rows in sources))
        memory, state = encoded[: -module.state_size], list(encoded[-module.state_size :])

        def step(*rows):
            scores, token_ids, _, *state[:] = module(*map(torch.tensor, rows), *memory, *state)
            return TopTokens(scores.tolist(), token_ids.tolist())

        return step


def compute_loss(model, fields):
    *sources, targets = (torch.tensor(rows).long()[None] for rows in fields)
    return model(sources, targets).item()


def allow_any_token(token_ids, token_id):
    return True


@pytest.fixture(scope="module")
def systems(tiny_settings, tmp_path_factory):
    return {
        tree: MemorizedModel(
            Preset.load("glossator", [*tiny_settings, f"tree={tree}", "decoder_layers=2"]),
            tmp_path_factory.mktemp(tree) / "data",
        )
        for tree in ("none", "sbt", "isbt", "mbt")
    }


@pytest.fixture(params=["none", "sbt", "isbt", "mbt"])
def system(systems, request):
    return systems[request.param]


@pytest.fixture(scope="module")
def exported(systems, tmp_path_factory):
    system = systems["mbt"]
    files = system.vocabulary.files | export_network(system.model, system.preset)
    path = tmp_path_factory.mktemp("exported")
    ModelDirectory(system.preset, dict.fromkeys(THRESHOLD_KINDS, 0.0), {}, files).write(path)
    return path


def test_every_tree_setting_trains(system):
    assert system.losses[-1] < system.losses[0] / 20


def test_adamw_reduces_the_loss(tiny_settings, tmp_path):
    system = MemorizedModel(
        Preset.load("glossator", [*tiny_settings, "optimizer=adamw"]), tmp_path / "data"
    )
    assert system.losses[-1] < system.losses[0] / 20


def test_padding_does_not_change_the_loss(system):
    *sources, targets = map(torch.from_numpy, system.batch)
    unbatched_loss = sum(compute_loss(system.untrained, example) for example in system.examples)
    assert system.untrained(sources, targets).item() == pytest.approx(unbatched_loss, rel=1e-5)


def test_texts_of_one_example_do_not_attend_to_each_other(system):
    *sources, targets = system.examples[0]
    texts = np.split(targets, np.flatnonzero(targets[:, 1] == 0)[1:])
    separate_loss = sum(compute_loss(system.untrained, [*sources, text]) for text in texts)
    assert compute_loss(system.untrained, system.examples[0]) == pytest.approx(
        separate_loss, rel=1e-5
    )


def test_beam_scores_equal_the_training_loss(system):
    sources = system.examples[0][:-1]
    prompts = [system.vocabulary.encode_prompt(tag) for tag in TASKS[0][1]]
    beams = run_beam_search(
        system.create_step_function(system.model, sources),
        [BeamConfig(prompt, 4) for prompt in prompts],
        allow_any_token,
    )
    for prompt, beam in zip(prompts, beams, strict=True):
        assert len(beam) > 1
        for text in beam:
            targets = [
                (token_id, position, *prompt)
                for position, token_id in enumerate([*text.token_ids, END])
            ]
            expected = -compute_loss(system.model, [*sources, targets])
            assert text.log_probability == pytest.approx(expected, abs=1e-3)


def test_beam_size_one_equals_greedy_decoding(system):
    prompt = system.vocabulary.encode_prompt(None)
    for *sources, _ in system.examples:
        step, greedy = system.create_step_function(system.model, sources), [START]
        while greedy[-1] != END and len(greedy) <= MAX_TEXT_LENGTH:
            greedy.append(step(greedy[-1:], [0], [prompt]).token_ids[0][0])
        [[actual]] = run_beam_search(
            system.create_step_function(system.model, sources),
            [BeamConfig(prompt, 1)],
            allow_any_token,
        )
        assert [START, *actual.token_ids, END] == greedy


def test_exported_graphs_match_pytorch(systems, exported):
    system, directory = systems["mbt"], ModelDirectory.read(exported)
    runtime, model = OnnxRuntime(directory), restore_network(directory, system.preset)
    prompts = [system.vocabulary.encode_prompt(tag) for tag in TASKS[0][1]]
    code, tree, _ = system.examples[0]
    # Every length modulo the pooling size, and streams too short to fill one window.
    for length in (1, 2, 3, 4, 5, 6, 7, 8, 9, 58, 59, 60):
        sources = [code[: length + 1], tree[:length]]
        steps = (
            runtime.create_step_function(runtime.run_encoder(sources)),
            system.create_step_function(model, sources),
        )
        token_ids, parents = [START] * 3, [0, 0, 0]
        for _ in range(3):
            actual, expected = (step(token_ids, parents, prompts) for step in steps)
            np.testing.assert_allclose(
                np.exp(actual.log_probabilities), np.exp(expected.log_probabilities), atol=0.05
            )
            token_ids, parents = [row[0] for row in expected.token_ids], [0, 1, 2]


@pytest.mark.parametrize("site_count", [2, 3, 9])
def test_decoder_output_is_bit_identical_in_any_batch(systems, exported, site_count):
    system, runtime = systems["mbt"], OnnxRuntime(ModelDirectory.read(exported))
    assert runtime.supports_batches
    generator = random.Random(site_count)
    prompts = [system.vocabulary.encode_prompt(tag) for tag in TASKS[0][1]]
    encodings = [
        runtime.run_encoder([rows[: generator.randint(1, 60)] for rows in streams])
        for *streams, _ in generator.choices(system.examples, k=site_count)
    ]
    decoders = [runtime.create_decoder(encoding) for encoding in encodings]
    run_batch = runtime.create_decoder(*encodings)
    # The rows of each active site in the previous step. Sites finish at different steps.
    batch_rows = {site: range(site, site + 1) for site in range(site_count)}
    while batch_rows:
        batch, expected, next_rows = [], [], {}
        for site, previous in batch_rows.items():
            parents = generator.choices(range(len(previous)), k=generator.choice((1, 1, 2, 4, 7)))
            token_ids = generator.choices(range(len(system.vocabulary)), k=len(parents))
            row_prompts = generator.choices(prompts, k=len(parents))
            expected += zip(*decoders[site](token_ids, parents, row_prompts), strict=True)
            if generator.random() < 0.8:
                next_rows[site] = range(len(batch), len(batch) + len(parents))
            batch += zip(token_ids, (previous[row] for row in parents), row_prompts, strict=True)
        actual = zip(*run_batch(*map(list, zip(*batch, strict=True))), strict=True)
        for actual_row, expected_row in zip(actual, expected, strict=True):
            for padded, values in zip(actual_row, expected_row, strict=True):
                assert padded.tobytes() == np.pad(values, (0, len(padded) - len(values))).tobytes()
        batch_rows = next_rows


def test_weights_cannot_saturate_a_16_bit_sum_of_two_products(exported):
    weights = load((exported / WEIGHTS_FILE).read_bytes())
    largest = max(int(tensor.abs().max()) for name, tensor in weights.items() if "int8" in name)
    assert 2 * 255 * largest < 2**15 <= 2 * 255 * (largest + 1)


def test_graphs_do_not_embed_the_weights(exported):
    for graph in (ENCODER_FILE, DECODER_FILE):
        stored = onnx.load(exported / graph, load_external_data=False).graph.initializer
        int8 = [tensor for tensor in stored if tensor.data_type == onnx.TensorProto.INT8]
        assert int8
        assert not any(tensor.raw_data for tensor in int8)


def test_exported_tree_model_reproduces_training_comments(exported):
    model = CommentGenerator(exported)
    for excerpt, texts in TASKS[::3]:
        assert model.generate_comment(GenerationRequest(excerpt)).summary == texts[None]


def test_quantization_error_is_at_most_half_a_step(systems, exported):
    system, directory = systems["mbt"], ModelDirectory.read(exported)
    restored = restore_network(directory, system.preset).state_dict()
    assert load(directory.files[WEIGHTS_FILE])["pieces.int8"].dtype == torch.int8
    for name, weight in system.model.state_dict().items():
        assert (restored[name] - weight).abs().max() <= weight.abs().max() / 127.9, name


def test_each_epoch_has_each_example_once_and_resumes_at_any_batch(systems):
    dataset = systems["none"].dataset
    batches = dataset.iterate_batches(3, seed=1)
    expected_batches = [next(batches) for _ in range(6)]
    lengths = sorted(len(example[0]) for example in systems["none"].examples)
    for epoch in (expected_batches[:2], expected_batches[2:4], expected_batches[4:]):
        actual = [n for code, _ in epoch for n in (code[..., 0] != 0).sum(1)]
        assert sorted(actual) == lengths
    for start, batch in enumerate(expected_batches):
        np.testing.assert_equal(next(dataset.iterate_batches(3, 1, start)), batch)
