"""The server writes with an LLM, and shows its errors."""

from concurrent.futures import CancelledError
from threading import Event

import pytest
from editor import Editor
from llm_mock import SOURCE, SUMMARY, TEXTS, build_completion

from glossator.generation.scheduler import GenerationScheduler
from glossator.lsp.cancellation import CancellableScheduler
from glossator.lsp.document_analysis import DocumentAnalysis
from glossator.project.options import Options


def test_action_uses_the_llm_and_reports_its_fault(llm_server, tmp_path):
    llm_server.respond = lambda _: build_completion("")
    with Editor(*llm_server.arguments) as editor:
        uri = editor.open_document((tmp_path / "Tank.java").as_uri(), SOURCE)
        editor.run_action(editor.list_actions(uri, "class Tank")[0])
        assert "Glossator: LLM: Tank: the reply is empty" in editor.messages
        llm_server.set_texts(TEXTS)
        editor.run_action(editor.list_actions(uri, "pour(")[0])
        assert SUMMARY in editor.texts[uri]
        assert editor.messages[-1] == "Glossator: Wrote 1 comment with the LLM."


def test_cancellation_does_not_wait_for_the_reply(llm_server):
    cancelled, is_finished = Event(), Event()
    llm_server.respond = lambda _: cancelled.set() or (is_finished.wait() and None)
    generator = GenerationScheduler.load(llm=llm_server.create_client()).generator
    scheduler = CancellableScheduler(generator, cancelled=cancelled)
    with pytest.raises(CancelledError):
        DocumentAnalysis(SOURCE.encode()).annotate_document(scheduler, Options())
    is_finished.set()
