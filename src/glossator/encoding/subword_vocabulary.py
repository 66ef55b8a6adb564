"""One BPE vocabulary for code and comments, and the ids of the token types."""

import io
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice

from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from glossator.encoding.encoder_inputs import SPECIAL_WORDS, Segment, build_decoder_prompt
from glossator.java.sites import Tag
from glossator.text.comment_tokens import detokenize_text, tokenize_text

PAD, UNKNOWN, START, END = range(4)
#: A decoder prompt is a role token and the last subword tokens of a tag's subject.
PROMPT_LENGTH = 4
#: The maximum token count of a summary or a tag text, including `END`.
MAX_TEXT_LENGTH = 32
TOKEN_TYPE_COUNT = 768
SUBWORD_VOCABULARY_FILES = ("vocabulary.model", "types.json")
_UNKNOWN_TYPE, _CONTINUATION = 0, 1
_WORD_START = "\u2581"


class SubwordVocabulary:
    """Encodes tokens as ids, and decodes ids to text."""

    def __init__(self, files: dict[str, bytes]) -> None:
        """`files` has the content of each of `SUBWORD_VOCABULARY_FILES`."""
        self.files = {name: files[name] for name in SUBWORD_VOCABULARY_FILES}
        self._bpe = SentencePieceProcessor()
        self._bpe.load_from_serialized_proto(files[SUBWORD_VOCABULARY_FILES[0]])
        self._types = {
            name: type_id
            for type_id, name in enumerate(json.loads(files[SUBWORD_VOCABULARY_FILES[1]]), 2)
        }
        self.subwords: list[str] = self._bpe.id_to_piece(list(range(len(self._bpe))))
        self._special = {word: (self._bpe.piece_to_id(word),) for word in SPECIAL_WORDS}
        self.encode_word = lru_cache(maxsize=100_000)(self._encode_word)

    @classmethod
    def train(cls, words: Counter[str], types: Counter[str], size: int) -> SubwordVocabulary:
        """Trains a vocabulary of at most `size` subwords. It is ASCII, and so is model output."""
        counts = {
            word: count
            for word, count in words.items()
            if word.isascii() and word not in SPECIAL_WORDS
        }
        letters = {chr(code): 1 for code in range(33, 127) if not chr(code).isupper()}
        model = io.BytesIO()
        SentencePieceTrainer.train(
            sentence_iterator=(
                f"{word}\t{count}" for word, count in sorted((letters | counts).items())
            ),
            input_format="tsv",
            model_writer=model,
            model_type="bpe",
            vocab_size=size,
            hard_vocab_limit=False,
            character_coverage=1.0,
            normalization_rule_name="identity",
            control_symbols=list(SPECIAL_WORDS),
            pad_id=PAD,
            unk_id=UNKNOWN,
            bos_id=START,
            eos_id=END,
            num_threads=1,
            minloglevel=2,
        )
        common_types = sorted(types, key=lambda name: (-types[name], name))[: TOKEN_TYPE_COUNT - 2]
        return cls(
            dict(
                zip(
                    SUBWORD_VOCABULARY_FILES,
                    (model.getvalue(), json.dumps(common_types).encode()),
                    strict=True,
                )
            )
        )

    def __len__(self) -> int:
        return len(self.subwords)

    def encode_stream(self, segments: Iterable[Segment]) -> list[tuple[int, int, int]]:
        """Returns a row of token id, type id and position for each subword in `segments`."""
        rows: list[tuple[int, int, int]] = []
        offset = 0
        for segment in segments:
            rows += islice(self._encode_segment(segment, offset), segment.limit)
            offset += segment.limit
        return rows

    def encode_text(self, text: str) -> list[int]:
        """Returns the token ids of `text`."""
        return [token_id for word in tokenize_text(text) for token_id in self.encode_word(word)]

    def decode_text(self, token_ids: Sequence[int]) -> str:
        """Returns the text of `token_ids`."""
        return detokenize_text(self.decode_words(token_ids))

    def decode_words(self, token_ids: Sequence[int]) -> list[str]:
        """Returns the words and case markers of `token_ids`."""
        subwords = (self.subwords[token_id] for token_id in token_ids)
        parts = (f" {part} " if part in self._special else part for part in subwords)
        return "".join(parts).replace(_WORD_START, " ").split()

    def encode_prompt(
        self, tag: Tag | None, length: int = PROMPT_LENGTH, style: str = ""
    ) -> list[int]:
        """Returns the `length` token ids that request the text of `tag`, or else the summary.

        If `length` exceeds `PROMPT_LENGTH`, index 1 holds the style token, or `PAD` for any style.
        """
        role, subject = build_decoder_prompt(tag)
        prefix = [*self.encode_word(role)]
        if length > PROMPT_LENGTH:
            prefix += self.encode_word(style) if style else [PAD]
        token_ids = [token_id for word in subject for token_id in self.encode_word(word)][
            len(prefix) - length :
        ]
        return [*prefix, *token_ids, *[PAD] * length][:length]

    def _encode_word(self, word: str) -> tuple[int, ...]:
        return self._special.get(word) or tuple(self._bpe.encode(word))

    def _encode_segment(self, segment: Segment, offset: int) -> Iterator[tuple[int, int, int]]:
        types, next_position = self._types, offset
        for value, type_name, position in segment.tokens:
            # A rare punctuation sequence falls back to the type of its last symbol.
            type_id = types.get(type_name) or types.get(type_name[-2:], _UNKNOWN_TYPE)
            for token_id in self.encode_word(value):
                yield token_id, type_id, next_position if position is None else offset + position
                type_id = _CONTINUATION
                next_position += 1
