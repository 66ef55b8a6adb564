"""The client's guards, faults and cache, against a mock server on loopback."""

import json
import socket
from threading import Barrier, Event

import pytest
from llm_mock import TEXTS, MockServer, Response, build_completion

from glossator import GlossatorError, LlmClient, LlmSettings
from glossator.backends.llm.prompts import LlmQuery
from glossator.backends.llm.settings import resolve_llm_settings
from glossator.java.excerpts import Excerpt
from glossator.java.sites import Kind

KEY = "sk-0123456789abcdef"


def build_query(name="pour", body=""):
    return LlmQuery(Excerpt(Kind.METHOD, name, "Tank", f"void {name}() {{{body}}}"))


def request_reply(client, name="pour"):
    return client.submit_query(build_query(name)).result()


@pytest.mark.parametrize(
    "host",
    [
        "llm.example",
        "192.0.2.1",
        "0.0.0.0",
        "[2001:db8::1]",
        "localhost.example",
        "127.0.0.1.example",
    ],
)
def test_remote_host_needs_permission(host):
    """Constructing settings opens no socket."""
    with pytest.raises(GlossatorError, match="pass --llm-allow-remote"):
        LlmSettings(f"http://{host}:8080", "mock")
    assert LlmSettings(f"http://{host}", "mock", allow_remote=True).base_url == f"http://{host}/v1"


@pytest.mark.parametrize(
    "url",
    [
        f"http://user:{KEY}@localhost",
        f"http://localhost/v1?key={KEY}",
        "http://localhost@llm.example",
        "http://localhost\\.llm.example",
        "http://localhost:99999",
        "http://localhost\n",
        "localhost:11434",
        "http://[:1]",
        "http://[127.0.0.1]",
        "file:///v1",
    ],
)
def test_malformed_url_is_refused_without_being_printed(url):
    with pytest.raises(GlossatorError, match="must have the form") as error:
        LlmSettings(url, "mock")
    assert KEY not in str(error.value)


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("http://LOCALHOST:11434/", "http://LOCALHOST:11434/v1"),
        ("http://[::1]:8080/v1/chat/completions", "http://[::1]:8080/v1"),
        ("https://127.0.0.2/api/v1/", "https://127.0.0.2/api/v1"),
    ],
)
def test_loopback_url_is_normalized(url, expected):
    assert LlmSettings(url, "mock").base_url == expected


@pytest.mark.parametrize(
    "options", [{"concurrency": 0}, {"timeout": float("nan")}, {"api_key": f"{KEY}\nHost: a"}]
)
def test_invalid_option_is_refused(options):
    with pytest.raises(GlossatorError) as error:
        LlmSettings("http://localhost", "mock", **options)
    assert KEY not in str(error.value)


def test_arguments_override_the_environment(monkeypatch):
    assert resolve_llm_settings() is None
    monkeypatch.setenv("GLOSSATOR_LLM_URL", "http://localhost")
    with pytest.raises(GlossatorError, match="set --llm-model or GLOSSATOR_LLM_MODEL"):
        resolve_llm_settings()
    monkeypatch.setenv("GLOSSATOR_LLM_MODEL", "first")
    monkeypatch.setenv("GLOSSATOR_LLM_API_KEY", KEY)
    settings = resolve_llm_settings(model="second")
    assert (settings.url, settings.model, settings.api_key) == ("http://localhost", "second", KEY)
    assert KEY not in repr(settings)
    assert resolve_llm_settings("") is None


@pytest.mark.parametrize("api_key", ["", KEY])
def test_environment_of_the_client_library_is_ignored(llm_server, monkeypatch, api_key):
    with MockServer() as other_server:
        for name in ("HTTP_PROXY", "ALL_PROXY", "http_proxy", "OPENAI_BASE_URL"):
            monkeypatch.setenv(name, other_server.url)
        for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
            monkeypatch.setenv(name, "foreign")
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: foreign\nX-Token: foreign")
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        assert request_reply(llm_server.create_client(api_key=api_key))
    [headers] = llm_server.headers
    assert "foreign" not in str(headers)
    assert headers.get("Authorization") == (f"Bearer {KEY}" if api_key else None)
    assert other_server.requests == []


def test_redirect_is_not_followed(llm_server):
    with MockServer() as other_server:
        location = (("Location", f"{other_server.url}/chat/completions"),)
        llm_server.respond = lambda _: Response(307, "", location)
        assert request_reply(llm_server.create_client()) is None
    assert other_server.requests == []
    assert "redirects (HTTP 307)" in llm_server.errors[0]


def build_error(status, message):
    return Response(status, {"error": {"message": message}}, (("Retry-After", "0.01"),))


@pytest.mark.parametrize(
    ("response", "expected", "attempt_count"),
    [
        (build_error(400, "request (9 tokens) exceeds the available context size"), "context", 1),
        (build_error(400, "This model's maximum context length is 8 tokens."), "context size", 1),
        (build_error(500, f"bad key {KEY}\n\x1b[2J"), "HTTP 500: bad key <key>", 3),
        (Response(429, "", (("Retry-After", "86400"),)), "HTTP 429", 1),
        (build_completion('{"summary": "Ad', "length"), "cut off after 20 tokens", 1),
        (build_completion(None, "length", reasoning="Hm"), "disable the model's reasoning", 1),
        (build_completion(" "), "the reply is empty", 1),
        (build_completion("Sure! Here it is."), "not the requested JSON object", 1),
        (build_completion('{"a":' * 5000), "not the requested JSON object", 1),
        (Response(200, {"choices": []}), "not a chat completion", 1),
    ],
)
def test_fault_of_one_request_is_reported_and_not_cached(
    llm_server, response, expected, attempt_count
):
    client = llm_server.create_client(api_key=KEY)
    llm_server.respond = lambda _: response
    assert request_reply(client) is None
    [line] = llm_server.errors
    assert line.startswith("LLM: Tank.pour: ")
    assert expected in line
    assert line.isprintable()
    assert len(llm_server.requests) == attempt_count
    llm_server.set_texts(TEXTS)
    assert request_reply(client)


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        (build_error(404, "model 'mock' not found"), "has no model mock"),
        (build_error(404, "The model `mock` does not exist."), "has no model mock"),
        (build_error(400, "model name=mock is not found"), "has no model mock"),
        (build_error(401, f"Incorrect key {KEY[:9]}"), "check GLOSSATOR_LLM_API_KEY"),
        (Response(404, "404 page not found"), "has no chat completions"),
    ],
)
def test_fault_of_the_server_gets_one_line_and_stops_requests(llm_server, response, expected):
    client = llm_server.create_client(api_key=KEY)
    llm_server.respond = lambda _: response
    assert [request_reply(client, name) for name in "abc"] == [None] * 3
    [line] = llm_server.errors
    assert expected in line
    assert KEY[:9] not in line
    assert len(llm_server.requests) == 1


def test_refused_connection_gets_one_line(llm_server):
    with socket.socket() as closed_port:
        closed_port.bind(("127.0.0.1", 0))
        url, errors = f"http://127.0.0.1:{closed_port.getsockname()[1]}/v1", []
        client = LlmClient(LlmSettings(url, "mock"), errors.append)
        futures = [client.submit_query(build_query(f"pour{index}")) for index in range(40)]
        assert [future.result() for future in futures] == [None] * 40
    assert errors == [f"LLM: cannot connect to {url}: connection refused"]


def test_transient_faults_are_retried(llm_server):
    responses = iter([build_error(429, "busy"), None, build_completion(TEXTS)])
    llm_server.respond = lambda _: next(responses)
    assert request_reply(llm_server.create_client()) == TEXTS
    assert llm_server.errors == []


def test_silent_server_times_out(llm_server):
    is_finished = Event()
    llm_server.respond = lambda _: is_finished.wait() and None
    assert request_reply(llm_server.create_client(timeout=0.2)) is None
    is_finished.set()
    assert llm_server.errors == ["LLM: Tank.pour: no reply within --llm-timeout 0.2 s"]


def test_object_is_found_after_reasoning_and_in_a_code_fence(llm_server):
    content = f"<think>{{hm}}</think>\n```json\n{json.dumps(TEXTS | {'extra': 1})}\n```"
    llm_server.respond = lambda _: build_completion(content)
    assert request_reply(llm_server.create_client()) == TEXTS


def test_long_member_is_not_sent(llm_server):
    query = build_query(body="level++;\n" * 2000)
    assert llm_server.create_client().submit_query(query).result() is None
    assert "not sent" in llm_server.errors[0]
    assert llm_server.requests == []


def test_requests_fill_all_slots_and_no_more(llm_server):
    active, counts, barrier = set(), [], Barrier(4, timeout=60)

    def respond(request):
        active.add(id(request))
        barrier.wait()
        counts.append(len(active))
        barrier.wait()
        active.remove(id(request))
        return build_completion(TEXTS)

    llm_server.respond, client = respond, llm_server.create_client(concurrency=4)
    futures = [client.submit_query(build_query(f"pour{index}")) for index in range(12)]
    assert all(future.result() for future in futures)
    assert counts == [4] * 12
    assert (client.usage.request_count, client.usage.token_count) == (12, 12 * 120)


def test_cache_is_private_and_survives_damage(llm_server, tmp_path):
    expected = request_reply(llm_server.create_client(api_key=KEY))
    [entry] = (tmp_path / "cache" / "llm").iterdir()
    assert entry.parent.stat().st_mode & 0o077 == 0
    assert KEY not in entry.read_text()
    client = llm_server.create_client()
    assert request_reply(client) == expected
    assert (len(llm_server.requests), client.usage.cached_reply_count) == (1, 1)
    for damaged in ("{", '{"format": 2, "reply": "{}"}', "[]"):
        entry.write_text(damaged)
        assert request_reply(client) == expected
    assert len(llm_server.requests) == 4


def test_unwritable_cache_gets_one_line(llm_server, tmp_path):
    (tmp_path / "cache").write_text("a file")
    client = llm_server.create_client()
    assert all(request_reply(client, name) for name in "ab")
    [line] = llm_server.errors
    assert line.endswith("llm: not a directory")
