"""The tabs for one text and for translation, in headless Firefox."""

import json
import os
import re
import subprocess
import sys
from threading import Event

import pytest
from conftest import ROOT
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select
from upstream import upper

from .browser import TOOLS, BrowserPage, firefox
from .serving import PATIENCE, wait_for

KEY = "open-sesame"
AWKWARD = '他说\'好\' "$HOME" `id` $(id) !! \\n \\\n\t𠮷😀 ??/ )" \u2028\u202e\x7f\0 %s\\'
NAMED = {"工单": {"labels": ["物流", "发票", "其他"], "threshold": 0.01}}

DROP = """
const dataTransfer = new DataTransfer();
for (const [name, text] of arguments[0]) dataTransfer.items.add(new File([text], name));
document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
"""

# Holds each analysis's reply back until the test lets it go, and may replace its results. Deaf to
# cancellation, like a reply that had already arrived.
HOLD_REPLIES = """
const fetch = window.fetch;
window.held = [];
window.fetch = async (url, options) => {
  if (!url.endsWith("/extract")) return fetch(url, options);
  const answer = await (await fetch(url, {...options, signal: null})).json();
  const results = await new Promise((release) => window.held.push(release));
  const text = async () => JSON.stringify({...answer, results});
  return {ok: true, headers: new Headers(), text};
};
"""


class Page(BrowserPage):
    def __init__(self, browser, url):
        super().__init__(browser, f"{url}/#analyse")

    def fill(self, **fields):
        # A driver cannot type controls, and takes long over the rest.
        for name, value in fields.items():
            self.script("arguments[0].value = arguments[1]", self.find(f"#{name}"), value)

    def start(self, **fields):
        self.fill(**fields)
        self.find("#text").send_keys(Keys.CONTROL, Keys.ENTER)

    def wait(self):
        wait_for(lambda: self.find("#answer").get_attribute("aria-busy") == "false")

    def run(self, **fields):
        self.start(**fields)
        self.wait()

    def code(self, kind):
        assert self.texts("#error") == [""]
        self.choose(kind)
        return self.texts("#code")[0]

    def reply(self):
        return json.loads(self.code("reply"))

    def start_held(self, **fields):
        count = self.script("return window.held.length")
        self.start(**fields)
        wait_for(lambda: self.script("return window.held.length") > count)

    def release(self, index, results):
        # The timer fires after the page has done all that it does with the reply.
        script = "window.held[arguments[0]](arguments[1]); setTimeout(arguments[2])"
        self.browser.execute_async_script(script, index, results)


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def browser(downloads):
    with firefox(downloads) as browser:
        yield browser


@pytest.fixture(scope="module")
def server(module_serve, tmp_path_factory):
    tasks = tmp_path_factory.mktemp("playground") / "tasks.json"
    tasks.write_text(json.dumps({"tasks": NAMED}))
    return module_serve("--tasks", tasks)


@pytest.fixture
def page(browser, server):
    browser.set_window_size(1280, 900)
    yield (page := Page(browser, server.url))
    page.script("localStorage.clear()")


def assert_copies_agree(page, **environment):
    environment = {**os.environ, "no_proxy": "*", **environment}
    for kind, program in (("curl", ["sh"]), ("python", [sys.executable, "-I", "-X", "utf8"])):
        source = page.code(kind).encode()
        output = subprocess.check_output(program, input=source, env=environment, timeout=60)
        assert json.loads(output) == page.reply(), kind


def assert_compiles(source):
    flags = ["-std=c++17", "-Wall", "-Werror", "-fsyntax-only", f"-I{ROOT / 'include'}", "-xc++"]
    compiled = subprocess.run([TOOLS / "clang++", *flags, "-"], input=source.encode(), timeout=120)
    assert compiled.returncode == 0, source


def span(label, text, start, end, **more):
    found = {"text": text[start:end], "start": start, "end": end}
    return {"type": label, "confidence": 0.9, **found, **more}


def test_language_follows_the_browser_and_choices_are_remembered(page):
    assert page.texts("#run span") == ["运行"]
    paper = page.find("body").value_of_css_property("background-color")
    page.find("#language").click()
    page.find("#theme").click()
    page.browser.refresh()
    assert page.texts("#run span") == ["Run"]
    assert page.find("body").value_of_css_property("background-color") != paper


def test_every_example_runs_within_a_narrow_window(page, server):
    page.browser.set_window_size(500, 800)  # As narrow as Firefox goes.
    buttons = page.browser.find_elements(By.CSS_SELECTOR, "#examples button")
    assert buttons
    for button in buttons:
        button.click()
        page.wait()
        assert page.reply()["text"] == page.find("#text").get_property("value")
        assert re.fullmatch(r"服务端 [\d.]+ ms · 往返 \d+ ms", page.texts("#timing")[0])
        assert page.script("return window.scrollMaxX") == 0
    loaded = page.script("return performance.getEntriesByType('resource').map((e) => e.name)")
    assert {url.split("/")[2] for url in loaded} == {server.address}


def test_a_conversation_shows_values_and_speakers(page):
    page.find("[data-say=exampleChat]").click()
    page.wait()
    page.choose("schema")
    schema = json.dumps([{"name": "x", "type": "date"}])
    page.run(text="客户：明天\n客服：后天", task=schema, threshold="0", speaker="客户")
    assert page.texts(".found .value") == ["2025-06-06"]
    assert set(page.texts(".found .turn")) == {"客户"}
    assert 'options.today = "2025-06-05";' in page.code("cpp")


def test_a_task_is_explained_as_it_is_typed(page):
    page.find("#task").clear()
    page.find("#task").send_keys("提取每个人物的职位")
    wait_for(lambda: page.texts("#understood .chip") == ["人物", "职位"])
    assert page.texts("#understood li li .chip") == ["职位"]


def test_typed_examples_are_learnt_from_and_the_nearest_are_shown_as_text(page):
    page.choose("labels")
    examples = "<b>鞋子</b> = 小了 = 售后\n\n多少钱\t售前\n还有货吗"
    page.run(text="多少钱", task="售前,售后", labelled=examples)
    assert page.find("#labelled").is_displayed()
    assert page.reply()["answered_by"] == "example"
    nearest = [line.rpartition(" ")[0] for line in page.texts(".nearest li")]
    assert nearest == ["多少钱 = 售前", "<b>鞋子</b> = 小了 = 售后"]
    assert_copies_agree(page)
    assert 'examples.push_back({"还有货吗"});' in page.code("cpp")


def test_bars_show_the_runners_up_and_mark_the_answer(page, server):
    request = {"text": "鞋子小了", "labels": "售前>价格,售前>库存,售后>退货,售后>换货"}
    page.choose("labels")
    page.run(text=request["text"], task=request["labels"])
    assert len(page.texts(".classes .bar")) == 6
    [best] = server.post("/v1/classify", request).json()["results"]
    path = [best, *best["children"]]
    assert page.texts(".chosen .name") == [f"{result['type']}已选中" for result in path]

    page.choose("named")
    wait_for(lambda: page.texts("#named option") == list(NAMED))
    Select(page.find("#named")).select_by_value("工单")
    page.run()
    assert {result["type"] for result in page.reply()["results"]} == {"物流", "发票", "其他"}


def test_nested_and_crossing_spans_are_marked_by_code_point(page):
    text = "😀𠮷请周敏核对库存吧"
    page.script(HOLD_REPLIES)
    page.start_held(text=text, task="提取人名和事项")
    nested = span("事项", text, 2, 7, children=[span("人名", text, 3, 5)])
    page.release(0, [nested, span("事项", text, 5, 9)])
    assert page.texts(".passage") == [text]
    assert page.texts("mark") == ["请", "周敏", "核对", "库存"]
    assert page.texts(".lane .lane mark") == ["周敏", "核对"]


def test_a_late_reply_does_not_replace_a_newer_one(page):
    page.script(HOLD_REPLIES)
    page.start_held(text="旧的", task="提取人名")
    page.start_held(text="新的")
    page.release(1, [])
    page.release(0, [])
    assert page.texts(".passage") == ["新的"]


def test_markup_stays_text_in_results_and_errors(page, server):
    markup = "<img src=x><b>粗</b>&amp;"
    page.choose("schema")
    page.run(text=markup, task=json.dumps({markup: None}), threshold="0")
    assert page.texts(".passage") == page.texts("#understood .chip") == [markup]
    assert page.texts("img, b") == []

    schema = json.dumps({markup: 1})
    page.run(task=schema)
    cause = server.post("/v1/explain", {"schema": schema}).error(400)
    assert markup in cause and page.texts("#error p") == [cause]
    assert page.texts("img, b, .passage") == []


@pytest.mark.parametrize(
    ("mode", "task"),
    [
        ("labels", "it's $A,反\\斜`杠`"),
        ("schema", '{"labels": ["it\'s", "$B"], "multi": true}'),
        ("schema", '{"2": "人名", "1": null}'),
    ],
)
def test_copied_calls_give_the_same_answer(page, mode, task):
    page.choose(mode)
    page.run(text=AWKWARD, task=task, threshold="0")
    assert page.reply()["text"] == AWKWARD and page.reply()["results"]
    assert_copies_agree(page)


def test_copied_cpp_compiles_and_holds_the_same_text(page):
    page.choose("labels")
    page.run(text=AWKWARD, task='甲"乙",丙', threshold="0")
    source = page.code("cpp")
    literal = re.search(r"text = std::string\((.*)\);\n", source)[1]
    octal = "".join(f"\\{byte:03o}" for byte in AWKWARD.encode())
    source += "\nusing namespace std::literals;"
    source += f'\nstatic_assert(std::string_view({literal}) == "{octal}"sv);\n'
    assert_compiles(source)


def test_a_key_is_asked_for_and_never_copied(page, serve):
    assert not page.find("#key").is_displayed()
    page = Page(page.browser, serve("--api-key", KEY).url)
    wait_for(page.find("#key").is_displayed)
    for key, accepted in (("wrong", False), (KEY, True)):
        wait_for(page.find("#key").is_displayed)
        page.find("#key").clear()
        page.find("#key").send_keys(key, Keys.ENTER)
        page.wait()
        assert (page.texts("#error") == [""]) == accepted
    assert KEY not in page.code("curl") + page.code("python")
    assert_copies_agree(page, XIYI_API_KEY=KEY)


def test_the_translation_tab_streams_markup_as_text(browser, serve, upstream):
    first_seen = Event()

    def model(call):
        assert "second" not in call.source or first_seen.wait(PATIENCE)
        return call.source.replace("first", "erste")

    upstream.model = model
    page = Page(browser, serve("--upstream", upstream.url, analyzer=None).url)
    page.find("#translation-tab").click()
    wait_for(lambda: "德语" in page.texts("#to option"))
    assert not page.find("#request").is_displayed()
    Select(page.find("#to")).select_by_value("de")
    page.choose("html")
    text = "<p>😀 The first <img src=x onerror=alert(1)> line.</p>\n<p>A second cat.</p>"
    page.fill(**{"source-text": text, "glossary": "cat = Katze\n", "context": "about pets"})
    page.find("#source-text").send_keys(Keys.CONTROL, Keys.ENTER)

    wait_for(lambda: "erste" in page.texts("#translated")[0])
    assert page.find("#translation").get_attribute("aria-busy") == "true"
    first_seen.set()
    wait_for(lambda: page.find("#translation").get_attribute("aria-busy") == "false")
    assert page.texts("#translated") == [text.replace("first", "erste")]
    assert page.texts("#translated *") == []
    assert page.texts("#notes q") == ["A second cat."]
    assert "Katze" in upstream.prompts[-1] and "about pets" in upstream.prompts[-1]

    page.find("#language").click()
    assert Select(page.find("#to")).first_selected_option.text == "German"
    page.fill(glossary="no pair")
    page.find("#run-translation").click()
    wait_for(lambda: page.texts("#translation-error p") == ["no pair"])
    page.script("localStorage.clear()")


def test_an_incomplete_translation_is_shown_with_its_failure(browser, serve, upstream):
    upstream.model = lambda call: "" if "二" in call.source else "The first line."
    page = Page(browser, serve("--upstream", upstream.url, analyzer=None).url)
    page.find("#translation-tab").click()
    wait_for(lambda: "德语" in page.texts("#to option"))
    page.fill(**{"source-text": "这是第一行。\n这是第二行。"})
    page.find("#run-translation").click()
    wait_for(lambda: page.texts("#translation-error strong") == ["译文不完整。"])
    assert page.texts("#translated") == ["The first line.\n这是第二行。"]
    assert page.texts("#notes q") == ["这是第二行。"]
    page.script("localStorage.clear()")


def test_files_are_translated_stopped_and_downloaded(browser, serve, upstream, downloads, tmp_path):
    stopped = Event()

    def model(call):
        assert "slow" not in call.source or stopped.wait(PATIENCE)
        return "" if "hard" in call.source else upper(call).replace("工单已经关闭了。", "Erledigt.")

    def wait_for_states(*states):
        script = (
            "return [...document.querySelectorAll('#file-list > li')].map((e) => e.dataset.state)"
        )
        wait_for(lambda: page.script(script) == list(states))

    def download(row, name):
        page.find(f"#file-list > :nth-child({row}) .save").click()
        wait_for(lambda: (downloads / name).exists() and (downloads / name).stat().st_size)
        return (downloads / name).read_text()

    upstream.model = model
    server = serve("--upstream", upstream.url, analyzer=None)
    page = BrowserPage(browser, f"{server.url}/#translate")
    wait_for(lambda: "德语" in page.texts("#to option"))
    Select(page.find("#to")).select_by_value("de")
    dropped = [("long.txt", "A quick line.\nA slow line.\n"), ('<img src="x">.yaml', "a: b")]
    page.script(DROP, dropped)
    (tmp_path / "指南.md").write_text("# A title\n\nA hard line.\n")
    times = "1\n00:00:01,000 --> 00:00:03,000\n"
    (tmp_path / "old.srt").write_bytes(f"{times}工单已经关闭了。\n".encode("gbk"))
    page.find("#documents").send_keys(f"{tmp_path}/指南.md\n{tmp_path}/old.srt")
    wait_for_states(*["ready"] * 4)
    page.find("#bilingual").click()
    page.find("#run-translation").click()

    wait_for(lambda: page.texts(".state")[0] == "已完成 1 / 2 段")
    page.find("#file-list .stop").click()
    server.wait_for_metric(1, "xiyi_translation_texts_total", kind="file", outcome="cancelled")
    stopped.set()
    wait_for_states("stopped", "failed", "done", "failed")
    titles = ["不支持翻译这种文件。", "译文不完整。", "文字无法识别。请在下方选择文件的编码。"]
    assert page.texts("#file-list .error strong") == titles
    assert page.texts("#file-list bdi")[1] == dropped[1][0] and not page.texts("img")
    assert page.texts("#file-list .error p")[0].startswith(f"{dropped[1][0]} is YAML")
    assert page.texts("#file-list .notes li")[0].startswith("第 3 行 这一段没有译出")
    assert download(3, "指南_de.md") == "# A TITLE\n\nA hard line.\n"

    Select(page.find("#file-list select")).select_by_value("gb18030")
    wait_for_states("stopped", "failed", "done", "done")
    assert download(4, "old_de.srt") == f"{times}Erledigt.\n工单已经关闭了。\n"
    page.find("#language").click()
    assert page.texts("#file-list .error strong")[0] == "This kind of file cannot be translated."
    # Finished files get new rows for another target.
    Select(page.find("#to")).select_by_value("fr")
    page.find("#run-translation").click()
    wait_for_states("done", "failed", *["done"] * 4)
    assert download(1, "long_fr.txt") == "A QUICK LINE.\nA SLOW LINE.\n"
    page.script("localStorage.clear()")


def test_each_of_several_questions_has_its_own_answer(page):
    page.run(
        text="订单号123456789还没到",
        task="判断紧急程度（高/中/低）和情绪（正面/负面），再提取订单号",
    )
    names = list(page.reply()["tasks"])
    assert len(names) == 3
    assert page.texts("#understood h3") == page.texts("#results h3") == names
    assert len(page.texts("#results .chosen")) == 2 and len(page.texts("#results .passage")) == 1
    assert_compiles(page.code("cpp"))


def test_a_tab_whose_model_is_not_served_says_how_to_turn_it_on(page, serve, upstream):
    page.find("#translation-tab").click()
    wait_for(page.find("#no-translator").is_displayed)
    assert "xiyi serve --translator" in page.find("main").text
    assert "404" not in page.find("main").text
    page.find("#analysis-tab").click()
    wait_for(page.find("#request").is_displayed)
    assert not page.find("#no-translator").is_displayed()

    page = BrowserPage(page.browser, serve("--upstream", upstream.url, analyzer=None).url)
    wait_for(page.find("#no-analyzer").is_displayed)
    assert "--no-analyzer" in page.find("main").text and not page.find("#welcome").is_displayed()
