"""The schema of a model's calibration: logistic regression weights by text type and feature."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

#: Feature values, or regression weights, by feature name. A missing name counts as 0.
type Features = Mapping[str, float]
#: A logistic regression for each calibrated text type. An uncalibrated model has none.
type Calibration = Mapping[str, Features]


class WeightRange(NamedTuple):
    """The values that a feature's weight may have."""

    minimum: float = -math.inf
    maximum: float = math.inf


_ANY, _PENALTY, _REWARD = WeightRange(), WeightRange(maximum=0.0), WeightRange(minimum=0.0)
#: Beam search pruning relies on these signs: confidence rises with the log-probability, and no
#: other feature of the text raises it.
_COMMON_FEATURES = {
    "intercept": _ANY,
    "log_probability": WeightRange(minimum=0.01),
    "ungrounded_words": _PENALTY,
    "omitted_words": _PENALTY,
    "dropped_words": _PENALTY,
    "foreign_words": _PENALTY,
    "repeated_words": _PENALTY,
    "that_clauses": _PENALTY,
}
#: The features of each text type. `generation.scoring` computes their values.
FEATURES: dict[str, dict[str, WeightRange]] = {
    "header": _COMMON_FEATURES
    | dict.fromkeys(("is_type", "is_constructor", "is_field", "name_words"), _ANY)
    | {"is_underscored_test": _PENALTY, "is_getter": _ANY},
    "snippet": _COMMON_FEATURES,
    "tag": _COMMON_FEATURES | {"is_return": _ANY, "is_throws": _ANY},
    "exemplar": _COMMON_FEATURES
    | {"borrowed_words": _PENALTY, "agreement": _REWARD, "is_swap": _REWARD},
}


def parse_weights(text_type: str, weights: dict[str, Any]) -> Features:
    """Returns `weights`; raises `ValueError` if they do not match `FEATURES[text_type]`."""
    if text_type not in FEATURES:
        raise ValueError(f"calibration.{text_type} is not one of {', '.join(FEATURES)}")
    if unknown := weights.keys() - FEATURES[text_type].keys():
        raise ValueError(f"calibration.{text_type}.{min(unknown)} is not a feature")
    for name, (minimum, maximum) in FEATURES[text_type].items():
        value = weights.get(name, 0)
        is_number = type(value) in (int, float) and math.isfinite(value)
        if not (is_number and minimum <= value <= maximum):
            raise ValueError(
                f"calibration.{text_type}.{name} must be a finite number between {minimum} and "
                f"{maximum}, got {value!r}"
            )
    return weights
