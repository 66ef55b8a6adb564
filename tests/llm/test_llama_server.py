"""A real `llama-server` with a small model. No assertion depends on the model's wording."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import suppress

import httpx2
import pytest
from llm_mock import SOURCE

from glossator import Glossator, LlmClient, LlmSettings
from glossator.java.lexing import split_code_and_comments

MODEL, API_KEY = "small", "test-key"


@pytest.fixture
def server_url():
    model_path = os.environ.get("GLOSSATOR_TEST_GGUF")
    if not (model_path and shutil.which("llama-server")):
        pytest.skip("this test needs llama-server on the PATH, and a model in GLOSSATOR_TEST_GGUF")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} -t 1 -np 1 -c 1024 --api-key {API_KEY}".split()
    with subprocess.Popen(["llama-server", "-m", model_path, *options]) as process:
        try:
            wait_until_ready(process, f"http://127.0.0.1:{port}")
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


def wait_until_ready(process, url):
    while process.poll() is None:
        with suppress(httpx2.TransportError):
            if httpx2.get(f"{url}/health", trust_env=False).is_success:
                return
        time.sleep(0.2)
    pytest.fail(f"llama-server exited with code {process.returncode}")


def test_real_server_completes_requests_and_reports_faults(server_url):
    errors = []

    def annotate(source, api_key=API_KEY):
        llm = LlmClient(LlmSettings(server_url, MODEL, api_key=api_key), errors.append)
        return Glossator(llm=llm).annotate(source, only="headers"), llm.usage

    annotation, usage = annotate(SOURCE)
    assert (usage.request_count, usage.failed_count, errors) == (2, 0, [])
    assert usage.completion_token_count > 0
    assert usage.cached_token_count > 0
    assert split_code_and_comments(annotation.text)[0] == split_code_and_comments(SOURCE)[0]
    annotation, usage = annotate(annotation.text)
    assert (annotation.comments, usage.request_count) == ((), 0)

    long_source = SOURCE.replace("level += accepted;", "level += pump.run(1, 2, 3);\n" * 100)
    annotate(long_source)
    assert "Tank.pour: the prompt exceeds the server's context size" in errors.pop()
    annotate(long_source, api_key="wrong")
    assert "check GLOSSATOR_LLM_API_KEY" in errors.pop()
