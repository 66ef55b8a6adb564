from glossator.generation.scheduler import GenerationScheduler
from glossator.generation.validation import CandidateValidator
from glossator.lsp.code_actions import (
    ActionType,
    CodeActionCandidate,
    describe_result,
    prepare_action,
)
from glossator.lsp.document_analysis import DocumentAnalysis
from glossator.project.options import Options

SOURCE = b"""\
class Counter {
    void advance(int c, int v) {
        int i = c * c + v;
        v += i;
    }
}
"""


def test_statements_without_valid_model_output_get_no_comment(monkeypatch):
    # Rejects every candidate.
    monkeypatch.setattr(CandidateValidator, "validate_text", lambda *_: None)
    candidate = CodeActionCandidate(ActionType.SNIPPET, "Comment the selected statements", 3, 4)
    annotation = prepare_action(candidate, DocumentAnalysis(SOURCE))(
        GenerationScheduler.load(), Options()
    )
    assert annotation.text.encode() == SOURCE
    assert describe_result(candidate, annotation) == (
        "Wrote no comment: the model has no usable text for these statements."
    )
