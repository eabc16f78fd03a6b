"""LibreTranslate's routes, with its stock client and as browsers send forms."""

import random
from urllib.error import HTTPError
from urllib.parse import urlencode

import pytest
from libretranslatepy import LibreTranslateAPI
from upstream import failing, upper
from urllib3 import encode_multipart_formdata

KEY = "open-sesame"
JSON = {"Content-Type": "application/json; charset=utf-8"}
FIELDS = {"q": "good morning", "source": "en", "target": "de", "api_key": KEY}
CHINESE = "今天天气不错，我们去公园散步吧。"
GERMAN = "Das Wetter ist heute gut, gehen wir in den Park."


@pytest.fixture(scope="module")
def server(module_serve, session_upstream):
    arguments = ("--upstream", session_upstream.url, "--api-key", KEY, "--max-body-bytes", 100_000)
    return module_serve(*arguments, analyzer=None)


def translate(server, **fields):
    return server.post("/translate", {**FIELDS, **fields}, JSON)


def test_the_stock_client(server, upstream):
    client = LibreTranslateAPI(server.url, KEY)
    assert client.translate("a+b & c = 100% 好", "en", "ZT") == "A+B & C = 100% 好"
    assert upstream.calls[0].target == "繁体中文"
    best = client.detect(CHINESE)[0]
    assert best["language"] == "zh-Hans" and 1 < best["confidence"] <= 100
    assert client.detect("123") == [{"confidence": 0, "language": "en"}]
    languages = {language["code"]: language for language in client.languages()}
    assert {"zh-Hans", "zh-Hant", "pt-BR", "en"} <= set(languages) and "zh" not in languages
    assert languages["en"] == {"code": "en", "name": "English", "targets": list(languages)}
    for code in (*languages, "zh", "pb"):
        assert client.translate("7", code, code.upper()) == "7"


def test_the_key_may_be_in_the_body_or_a_header(server, upstream):
    for key in (None, "wrong"):
        with pytest.raises(HTTPError, match="403") as caught:
            LibreTranslateAPI(server.url, key).translate("a")
        caught.value.close()
        assert server.post("/detect", {"q": "a", "api_key": key}, JSON).error(403)
    assert not upstream.calls
    headers = {**JSON, "Authorization": f"Bearer {KEY}"}
    assert server.post("/translate", {**FIELDS, "api_key": None}, headers).status == 200
    assert server.post("/v1/translate", {"text": "a", "api_key": KEY}).error(401)


def test_fields_may_be_in_the_query(server, upstream):
    path = "/translate?" + urlencode({**FIELDS, "q": "a&b"})
    assert server.post(path).json() == server.post(path, b"q=c").json() == {"translatedText": "A&B"}
    assert server.post(f"/detect?api_key={KEY}", b"q=good+morning").json()
    assert server.post("/detect?api_key=wrong&q=a").error(403) == "Invalid API key"


def test_what_dialect_asks_before_it_has_a_key(server, serve, upstream):
    assert server.get("/spec").json()["info"]["title"] == "LibreTranslate"
    for keyed, one in ((True, server), (False, serve("--upstream", upstream.url, analyzer=None))):
        wanted = {"apiKeys": keyed, "keyRequired": keyed, "charLimit": -1, "suggestions": False}
        assert wanted.items() <= one.get("/frontend/settings").json().items()
    assert "obtain an API key" in server.post("/detect", b"q=hello").error(403)


def test_members_come_only_when_asked_for_and_follow_an_array(server, upstream):
    upstream.model = lambda call: GERMAN if call.source == CHINESE else upper(call)
    assert translate(server, alternatives=0).json() == {"translatedText": "GOOD MORNING"}
    one = translate(server, q=CHINESE, source="auto", alternatives=3).json()
    assert (one["detectedLanguage"]["language"], one["alternatives"]) == ("zh-Hans", [])
    many = translate(
        server, q=[CHINESE, "<b>a</b> cat", ""], source="auto", format="html", alternatives="1"
    ).json()
    assert many["translatedText"] == [GERMAN, "<b>A</b> CAT", ""]
    assert many["detectedLanguage"][::2] == [
        one["detectedLanguage"],
        {"confidence": 0, "language": "en"},
    ]
    assert many["alternatives"] == [[], [], []]


@pytest.mark.parametrize(
    "fields",
    [
        *({name: value} for name in ("q", "source", "target") for value in (None, "", 1)),
        *({"q": []}, {"q": ["a", 1]}),
        *({"target": "auto"}, {"target": "German"}, {"source": "xx"}),
        *({"format": "xml"}, {"alternatives": "many"}),
    ],
)
def test_a_bad_request_is_400(server, fields):
    assert translate(server, **fields).error(400)


def test_too_long_a_body_is_refused_before_any_route(server):
    assert "--max-body-bytes" in translate(server, q="a" * 100_000).error(413)


def test_a_failing_model_is_500(server, upstream):
    upstream.model = failing(400)
    assert translate(server).error(500)


def test_forms_carry_any_text_and_damaged_ones_are_refused(server, upstream):
    chance = random.Random(8)
    # No letters, so that each comes back as it went.
    parts = ["\r\n", "\r\n\r\n", "--", "--12", "&", "=", "+", "%", "%41", " ", '"', ";", "7"]
    for _ in range(100):
        fields = {**FIELDS, "q": "".join(chance.choices(parts, k=chance.randint(1, 12)))}
        for body, kind in (
            encode_multipart_formdata(fields, "123"),
            (urlencode(fields).encode(), "application/x-www-form-urlencoded"),
        ):
            reply = server.post("/translate", body, {"Content-Type": kind})
            assert reply.json() == {"translatedText": fields["q"]}
            at = chance.randrange(len(body))
            damaged = body[:at] + body[at + chance.randint(1, 200) :]
            assert server.post("/translate", damaged, {"Content-Type": kind}).status in (
                200,
                400,
                403,
            )
    assert "boundary" in server.post("/detect", b"", {"Content-Type": "multipart/form-data"}).error(
        400
    )
    assert "fields" in server.post("/detect", b"&" * 101).error(400)
