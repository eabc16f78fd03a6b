"""OpenAI's routes, with the stock client."""

import random

import openai
import pytest

KEY = "open-sesame"
IMMERSIVE = (
    "You are a professional {0} native translator who needs to fluently translate.\n## Rules"
)


def client_of(server, key=KEY):
    return openai.OpenAI(base_url=server.url + "/v1", api_key=key, max_retries=0)


@pytest.fixture(scope="module")
def server(module_serve, session_upstream):
    return module_serve("--upstream", session_upstream.url, "--api-key", KEY, analyzer=None)


@pytest.fixture(scope="module")
def client(server):
    with client_of(server) as opened:
        yield opened


def chat(client, content, system=None, stream=False, **options):
    """(text, finish_reason, usage), however they came."""
    messages = [{"role": "system", "content": system}] if system else []
    messages.append({"role": "user", "content": content})
    options = {"model": "any", "messages": messages, **options}
    if not stream:
        reply = client.chat.completions.create(**options)
        return reply.choices[0].message.content, reply.choices[0].finish_reason, reply.usage
    *chunks, last = client.chat.completions.create(
        **options, stream=True, stream_options={"include_usage": True}
    )
    assert chunks[0].choices[0].delta.role == "assistant" and last.choices == []
    text = "".join(chunk.choices[0].delta.content or "" for chunk in chunks)
    return text, chunks[-1].choices[0].finish_reason, last.usage


both_ways = pytest.mark.parametrize("stream", [False, True])


@both_ways
def test_messages_and_sampling_go_to_the_model_as_they_are(client, upstream, stream):
    sampling = {"temperature": 0.5, "top_p": 0.75, "seed": 3, "max_tokens": 9}
    more = {"top_k": 7, "repetition_penalty": 1.25}
    idle = {"n": 1, "tools": [], "presence_penalty": 0, "logprobs": False, "user": "me"}
    parts = [{"type": "text", "text": "say"}, {"type": "text", "text": "hello 😀"}]
    text, reason, usage = chat(
        client, parts, "be brief", stream, extra_body=more, **sampling, **idle
    )
    assert (text, reason, usage.completion_tokens) == ("HELLO 😀", "stop", 2)
    assert usage.total_tokens == usage.prompt_tokens + 2
    body = upstream.calls[0].body
    assert body["messages"] == [
        {"role": "system", "content": "be brief"},
        {"role": "user", "content": "say\nhello 😀"},
    ]
    assert (sampling | more).items() <= body.items()
    assert chat(client, "long enough", None, stream, max_completion_tokens=1)[:2] == (
        "LONG",
        "length",
    )


def test_the_makers_examples_and_llama_cpps_fields_are_understood(client, upstream):
    more = {
        "stop_token_ids": [127960],
        "repeat_penalty": 1.25,
        "chat_template_kwargs": {"enable_thinking": False},
    }
    assert chat(client, "hello", tools=[], tool_choice="auto", extra_body=more)[0] == "HELLO"
    assert upstream.calls[0].body["repetition_penalty"] == 1.25


def test_the_cap_follows_the_prompt(client, upstream):
    upstream.model = lambda _: "yes"
    for size in (1, 300, 100_000):
        chat(client, "好" * size)
    short, medium, long = (call.body["max_tokens"] for call in upstream.calls)
    assert 256 == short < medium < long == 4096


def test_a_stop_ends_the_text_wherever_its_pieces_are_cut(client, upstream):
    chance = random.Random(8)

    def word(longest):
        return "".join(chance.choices("ab好", k=chance.randint(1, longest)))

    for turn in range(40):
        pieces, stops = [word(3) for _ in range(5)], [word(2) + word(2) for _ in range(2)]
        upstream.model = lambda _, pieces=pieces: iter(pieces)
        whole = "".join(pieces)
        found = [(whole.find(stop) + len(stop), stop) for stop in stops if stop in whole]
        wanted = whole[: whole.find(min(found, key=lambda f: f[0])[1])] if found else whole
        assert chat(client, "go", None, turn % 2, stop=stops)[:2] == (wanted, "stop")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"n": 2}, "n other than 1"),
        ({"tools": [{"type": "function", "function": {"name": "f"}}]}, "tools"),
        ({"tool_choice": "required"}, "tool_choice"),
        ({"extra_body": {"stop_token_ids": [127960, 13]}}, "stop_token_ids"),
        ({"extra_body": {"chat_template_kwargs": {"enable_thinking": True}}}, "enable_thinking"),
        ({"logprobs": True}, "logprobs"),
        ({"frequency_penalty": 0.5}, "frequency_penalty"),
        ({"response_format": {"type": "json_object"}}, "json_object"),
        ({"temperature": -1}, "temperature"),
        ({"messages": []}, "messages"),
        ({"messages": [{"role": "tool", "content": "a"}]}, "tool"),
        ({"messages": [{"role": "user", "content": [{"type": "image_url"}]}]}, "image_url"),
    ],
)
def test_what_is_not_done_is_refused_by_name(client, options, cause):
    with pytest.raises(openai.BadRequestError) as caught:
        chat(client, "hello", None, True, **options)
    assert cause in caught.value.body["message"] and caught.value.type == "invalid_request_error"


def test_the_model_is_listed_for_those_with_a_key(server, client, upstream):
    assert [model.id for model in client.models.list()] == list(upstream.names)
    for name in (upstream.names[0], "any"):
        assert client.models.retrieve(name).id == upstream.names[0]
    with (
        client_of(server, "wrong") as stranger,
        pytest.raises(openai.AuthenticationError) as caught,
    ):
        stranger.models.list()
    assert caught.value.code == "invalid_api_key"


@both_ways
def test_immersive_translate_is_prompted_afresh(client, upstream, stream):
    def translate(order, text, language="Simplified Chinese Language"):
        user = f"Translate to {language}{order}:\n\n{text}"
        return chat(client, user, IMMERSIVE.format(language), stream)[0]

    paragraphs = ['see <a href="/x">the docs</a> now', "fish & chips < 5", "two\nlines"]
    wanted = ['SEE <a href="/x">THE DOCS</a> NOW', "FISH & CHIPS < 5", "TWO\nLINES"]
    assert translate("", "\n\n%%\n\n".join(paragraphs)) == "\n\n%%\n\n".join(wanted)
    assert {call.target for call in upstream.calls} == {"中文"}
    assert not any("%%" in prompt or "professional" in prompt for prompt in upstream.prompts)
    assert translate(" (output translation only)", "one", "Traditional Chinese (Taiwan)") == "ONE"
    assert upstream.calls[-1].target == "繁体中文"
    assert translate("", "%%\n\na\n%%\n%%\nb\n\n%%") == "%%\n\nA\n%%\n%%\nB\n\n%%"
    with pytest.raises(openai.BadRequestError, match="Klingon"):
        translate("", "one", "Klingon")


def test_a_local_model_streams_what_it_would_answer(serve, tiny):
    server = serve("--translator", tiny / "hunyuan")
    with client_of(server) as client:
        whole = chat(client, "你好", max_tokens=12)
        assert whole[0] and whole == chat(client, "你好", None, True, max_tokens=12)
        sampled = [chat(client, "你好", max_tokens=12, temperature=5, seed=s)[0] for s in (1, 1, 2)]
        assert sampled[0] == sampled[1] != sampled[2]
    body = {"text": "你好。\n再见。", "target": "en"}
    answer = server.post("/v1/translate", body).json(422)  # The random model never ends well.
    assert answer["translation"].count("\n") == 1
    *pieces, last = server.post("/v1/translate", {**body, "stream": True}).events()
    assert last == answer and "".join(piece["delta"] for piece in pieces) == answer["translation"]
    assert server.post("/v1/classify", {"text": "你好", "labels": "甲,乙"}).status == 200
    assert server.metric("xiyi_generation_output_tokens_total") >= whole[2].completion_tokens
