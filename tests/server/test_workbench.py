"""The workbench, the whole way, in headless Firefox."""

import json
import re

import pytest
from conftest import parse_lines
from selenium.webdriver import ActionChains
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select

from .browser import BrowserPage, firefox
from .serving import wait_for
from .test_workbench_routes import DELIVERY, REFUNDS
from .workbooks import read_workbook, write_workbook

TEXTS = [text for pair in zip(DELIVERY, REFUNDS, strict=True) for text in pair]
CLASSES = "分类为：物流、退款"
MARKUP = "<img src=x><b>粗</b>&amp;"

# Where a character of the text under review lies, by its offset in UTF-16.
PLACE_OF_CHARACTER = """
const walker = document.createTreeWalker(document.querySelector("#editor .passage"), 4);
let [node, offset] = [walker.nextNode(), arguments[0]];
for (; offset >= node.length; node = walker.nextNode()) offset -= node.length;
const range = new Range();
range.setStart(node, offset);
range.setEnd(node, offset + 1);
const { left, right, top, bottom } = range.getBoundingClientRect();
return [left + 1, right - 1, (top + bottom) / 2].map(Math.round);
"""

DROP = """
const dataTransfer = new DataTransfer();
dataTransfer.items.add(new File([arguments[1]], arguments[0]));
document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
"""

# Gives each text these results in the model's place.
REPLACE_RESULTS = """
const [fetch, results] = [window.fetch, arguments[0]];
window.fetch = async (url, options) =>
  url.endsWith("/extract")
    ? Response.json(JSON.parse(options.body).texts.map(() => ({ results })))
    : fetch(url, options);
"""


class Workbench(BrowserPage):
    def __init__(self, browser, url, downloads):
        super().__init__(browser, url)
        self.downloads = downloads
        self.script("addEventListener('error', (e) => (window.fault = e.message))")
        self.script("addEventListener('unhandledrejection', (e) => (window.fault = `${e.reason}`))")

    def shown(self, selector):
        script = "return Boolean(document.querySelector(arguments[0])?.offsetParent)"
        return wait_for(lambda: self.script(script, selector))

    def click(self, selector):
        # The review is redrawn as answers come, which would outdate an element that was found.
        self.shown(selector)
        self.script("document.querySelector(arguments[0]).click()", selector)

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def until(self, selector, texts):
        wait_for(lambda: self.texts(selector) == texts)

    def values(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.value)"
        return self.script(script, selector)

    def load(self, path):
        self.find("#file").send_keys(str(path))
        self.shown("#sheet-step")

    def drop(self, texts):
        self.shown("#welcome")
        rows = "".join(f'{i},"{text}"\n' for i, text in enumerate(texts))
        self.script(DROP, "工单.csv", f"编号,问题\n{rows}")

    def describe(self, description):
        self.click("#steps button:nth-child(2)")
        self.find("#description").clear()
        self.find("#description").send_keys(description, Keys.CONTROL, Keys.ENTER)
        wait_for(lambda: self.find("#describe").get_attribute("aria-busy") == "false")

    def analyse(self):
        self.click("#analyse")
        self.shown("#review-step")
        self.settle()

    def settle(self):
        wait_for(lambda: "已全部分析" in self.texts("#progress-text")[0])

    def start(self, texts=TEXTS, description=CLASSES):
        self.drop(texts)
        self.describe(description)
        self.analyse()

    def current(self):
        return self.texts("#editor .passage")[0]

    def review(self, count):
        """Gives each of the next rows its true class, by its digit. Returns their texts."""
        texts = []
        for _ in range(count):
            texts.append(self.current())
            self.press("1" if texts[-1] in DELIVERY else "2")
        self.settle()
        return texts

    def listed(self):
        script = """return [...document.querySelectorAll(".item")].map((item) =>
            [".words", ".chips"].map((part) => item.querySelector(part).textContent))"""
        return dict(self.script(script))

    def drag(self, first, last):
        left, _, y = self.script(PLACE_OF_CHARACTER, first)
        right = self.script(PLACE_OF_CHARACTER, last)[1]
        actions = ActionChains(self.browser, duration=20)
        mouse = actions.w3c_actions.pointer_action
        mouse.move_to_location(left, y).pointer_down().move_to_location(right, y).pointer_up()
        actions.perform()

    def download(self, title, name):
        path = self.downloads / name
        path.unlink(missing_ok=True)
        self.find("#downloads summary").click()
        self.click(f".download:nth-of-type({self.texts('.download strong').index(title) + 1})")
        wait_for(
            lambda: path.exists() and path.stat().st_size and not [*path.parent.glob("*.part")]
        )
        return path

    def reload(self):
        assert self.script("return window.fault") is None
        self.browser.refresh()
        self.shown("#workbench-bar")


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def browser(downloads):
    with firefox(downloads) as browser:
        browser.set_window_size(1400, 1700)  # The list then shows all of TEXTS.
        yield browser


@pytest.fixture(scope="module")
def server(module_serve):
    return module_serve()


@pytest.fixture
def page(browser, server, downloads):
    yield (page := Workbench(browser, server.url, downloads))
    fault = page.script("return window.fault")
    browser.get(f"{server.url}/workbench/store.js")
    browser.execute_async_script(
        "localStorage.clear(); indexedDB.deleteDatabase('xiyi-workbench').onsuccess = arguments[0]"
    )
    assert fault is None


def test_from_a_workbook_through_corrections_to_a_served_task(page, serve, xiyi, tmp_path):
    rows = [[f"1101011990030712{i:02}", text] for i, text in enumerate(TEXTS)]
    header = ["编号", "问题描述"]
    page.load(
        write_workbook(tmp_path / "工单.xlsx", 一月=[header, *rows[:12]], 二月=[header, *rows[12:]])
    )
    assert page.texts("#preview th.chosen") == ["问题描述"] and page.texts("#row-count") == [
        "共 20 行可分析"
    ]
    page.describe(CLASSES)
    assert page.values(".label-name") == ["物流", "退款"]
    page.analyse()
    sureness = [int(text.rstrip("%")) for text in page.texts(".item .sure")]
    assert len(sureness) == len(TEXTS) and sureness == sorted(sureness)

    truth = {text: "物流" if text in DELIVERY else "退款" for text in TEXTS}
    unaided = page.listed()
    first_sureness = dict(zip(unaided, page.texts(".item .sure"), strict=True))
    reviewed = page.review(12)
    shown = page.listed()
    mended = {text for text in TEXTS if shown[text] == truth[text] != unaided[text]}
    assert mended - set(reviewed) and all(shown[text] == truth[text] for text in reviewed)
    wait_for(lambda: sorted(page.texts(".share .name")) == ["物流", "退款"])
    wait_for(lambda: "依据 12 条" in page.texts("#accuracy")[0])
    assert "不是随机抽的" in page.texts("#accuracy")[0]

    page.reload()
    assert set(page.listed()) == set(TEXTS) - set(reviewed)
    page.choose("all")
    assert page.listed() == shown and len(page.texts(".item .tick")) == 12

    book = page.download("Excel 报表", "工单 结果.xlsx")
    sheets = read_workbook(book.read_bytes())
    written = [row[:3] for name in ("一月", "二月") for row in sheets[name][1:]]
    assert written == [[*row, shown[row[1]]] for row in rows]

    examples = page.download("标注样例：分类", "分类.jsonl")
    lines = parse_lines(examples.read_bytes())
    added = {row["text"] for row in lines if row.get("model_labelled")}
    assert added and not added & set(reviewed) and all(shown[t] == unaided[t] for t in added)
    assert {row["text"]: row["label"] for row in lines} == {
        t: shown[t] for t in {*reviewed, *added}
    }
    sureness = zip([t for t in TEXTS if t not in reviewed], page.texts(".item .sure"), strict=True)
    assert all(sure == first_sureness[text] for text, sure in sureness if text in added)
    arguments = ("--task", CLASSES, "--examples", examples, "--input", "-")
    commands = xiyi.rows("classify", *arguments, stdin="\n".join(TEXTS).encode())
    served = serve("--tasks", page.download("可直接上线的任务", "tasks.json"))
    replies = served.post("/v1/extract", {"texts": TEXTS, "task": "分类"}).json()
    assert [row["results"] for row in commands] == [row["results"] for row in replies]
    assert {row["text"]: row["results"][0]["type"] for row in replies} == shown


def test_corrections_go_on_teaching_another_file_and_are_balanced_there(page):
    page.start()
    page.press("2" if page.texts(".choice[aria-pressed=true] .name") == ["物流"] else "1")
    [corrected] = page.texts(".item:has(.tick) .words")
    others = [f"{text}了" for text in TEXTS]
    page.script(DROP, "二月.txt", "\n".join(others))
    page.shown("#sheet-step")
    page.click("#steps button:nth-child(3)")
    page.shown("#review-step")
    page.settle()
    first, *added = parse_lines(page.download("标注样例：分类", "分类.jsonl").read_bytes())
    assert first["text"] == corrected and set(page.listed()) == set(others)
    assert 3 <= len(added) <= 4 and all(r["model_labelled"] and r["text"] in others for r in added)


def test_the_keyboard_confirms_skips_and_undoes(page):
    page.start(description=f"{CLASSES}、其他")
    first, second, third = list(page.listed())[:3]
    page.press(Keys.ENTER)
    assert page.current() != first and len(page.texts(".item .tick")) == 1
    page.press("z")
    page.settle()
    assert page.current() == first and page.texts(".item .tick") == []
    page.press(Keys.DOWN, "j")
    assert page.current() == third
    page.press(Keys.UP, "3", Keys.UP)
    assert page.current() == second and page.texts(".choice[aria-pressed=true] .name") == ["其他"]
    page.press(Keys.BACKSPACE)
    assert page.texts(".item .tick") == []
    page.press("/", "包裹1")
    assert page.texts(".item .tick") == page.texts(".item") == []


def test_spot_checks_give_the_estimate_and_groups_become_classes(page):
    page.start(description="分类为：物流、发票、其他")
    page.choose("random")
    for _ in TEXTS:
        page.press("1" if page.current() in DELIVERY else "3")
    assert page.texts("#editor") == ["这个列表已经看完了。"]
    wait_for(lambda: "依据 20 条" in page.texts("#accuracy")[0])
    assert "随机抽查的" in page.texts("#accuracy")[0]

    page.until("#groups small", ["10 条"])
    page.choose("all")
    page.click("#groups .words")
    assert set(page.listed()) == set(REFUNDS)
    page.click("#groups .add")
    page.press("退款")
    assert page.values(".label-name") == ["物流", "发票", "退款", "其他"]


def test_the_tree_is_edited_and_corrections_follow_a_renaming(page):
    page.start(description="判断紧急程度（高/中/低）和情绪（正面/负面），再提取订单号")
    assert len(page.texts("#questions button")) == 3
    page.press(Keys.RIGHT)
    text = page.current()
    page.press("2")

    page.click("#steps button:nth-child(2)")
    for place in (3, 1):
        page.click(f".tree section:nth-child({place}) > .row .cross")
    page.find(".tree li:nth-child(2) .label-name").send_keys(MARKUP, Keys.ENTER)
    page.press("正面")
    page.click("#analyse")
    page.until("#task-error strong", ["同一层级有两个标签重名。"])
    page.find(".tree li:nth-child(3) .label-name").send_keys(Keys.BACKSPACE * 2, "其他")
    page.find(".tree li:first-child .label-note").send_keys("满意")
    page.click(".tree li:first-child .branch")
    page.press("感谢", Keys.ENTER, "中性")
    page.click(".tree li li:last-child .outdent")
    Select(page.find(".tree select")).select_by_value("chooseAny")
    page.reload()
    page.analyse()

    [task] = json.loads(page.download("可直接上线的任务", "tasks.json").read_bytes())[
        "tasks"
    ].values()
    assert task["examples"][0] == {"text": text, "labels": [f"负面{MARKUP}"]}
    good, neutral, _, other = task["schema"]["labels"]
    assert (good["description"], good["children"][0]["name"]) == ("满意", "感谢")
    assert neutral["name"] == "中性" and other["catch_all"] and task["schema"]["multi"]

    page.choose("reviewed")
    page.click(".choice:nth-child(2)")
    assert page.texts(".choice[aria-pressed=true] .name") == ["正面 › 感谢", f"负面{MARKUP}"]
    assert page.texts("main img, main b") == []


def test_a_refused_descriptions_likeliest_reading_is_offered(page, serve):
    page = Workbench(page.browser, serve(analyzer="default").url, page.downloads)
    page.drop(TEXTS[:2])
    page.describe("提取本金和利息，再写一份总结")
    assert page.values(".label-name") == ["本金", "利息"]
    assert "最可能" in page.texts("#tree-hint")[0]
    assert page.texts("#description-error strong")[0].startswith("析译只能分类和提取")
    assert "{" not in page.texts("#description-error p")[0]
    page.analyse()


def test_spans_are_marked_with_the_mouse_and_downloaded_by_code_point(page, xiyi):
    text = f"😀𠮷请周敏核对库存{MARKUP}"
    wrong = {"type": "待办事项", "text": "😀", "start": 0, "end": 1, "confidence": 0.6}
    page.script(REPLACE_RESULTS, [wrong])
    page.start([text], "提取每个待办事项的负责人")
    page.click(".marked .cross")
    page.drag(4, 10)
    page.press("1")
    page.drag(5, 6)
    page.find(".marker:nth-child(2)").click()
    page.reload()
    page.choose("reviewed")
    assert page.texts(".marked .found") == ["请周敏核对库存", "周敏"]
    assert page.current() == text and page.texts("main img, main b") == []

    path = page.download("标注样例：提取", "提取.jsonl")
    [row] = parse_lines(path.read_bytes())
    assert row["spans"] == [
        {"type": "待办事项", "text": text[2:9], "start": 2, "end": 9},
        {"type": "负责人", "text": text[3:5], "start": 3, "end": 5, "parent": 0},
    ]
    # One row is too few to train on, which is found only after it has been read and scored.
    xiyi.environment["XIYI_TRAINER"] = "/bin/false"
    try:
        output = path.with_suffix(".safetensors")
        [report] = xiyi.rows("finetune", "--data", path, "--output", output, status=1)
    finally:
        del xiyi.environment["XIYI_TRAINER"]
    assert report["faulty_rows"] == 0 and report["before"]["rows"] == 1
    sheets = read_workbook(page.download("Excel 报表", "工单 结果.xlsx").read_bytes())
    assert any("周敏" in row for rows in sheets.values() for row in rows)


@pytest.mark.parametrize(
    ("name", "content", "chinese", "english"),
    [
        ("a.xls", b"a", "另存为 .xlsx", "Save it as .xlsx"),
        ("a.xlsx", b"a", "已损坏", "damaged"),
        ("a.pdf", b"a", "不是表格", "not a file of rows"),
        ("a.csv", b"", "没有可分析的行", "no rows"),
    ],
)
def test_a_files_errors_are_in_the_pages_language(page, tmp_path, name, content, chinese, english):
    (path := tmp_path / name).write_bytes(content)
    page.shown("#welcome")
    page.find("#file").send_keys(str(path))
    assert chinese in wait_for(lambda: page.texts("#workbench-error strong"))[0]
    page.find("#language").click()
    assert english in page.texts("#workbench-error strong")[0]
    assert all(name in detail for detail in page.texts("#workbench-error p"))


def test_columns_are_chosen_in_a_file_from_chinese_excel(page, tmp_path):
    (path := tmp_path / "a.csv").write_bytes(
        "标题,正文\n催单,快递三天还没到\n退货,\n".encode("gbk")
    )
    page.load(path)
    assert page.texts("#preview td.chosen") == ["快递三天还没到", ""]
    assert page.texts("#row-count strong") == ["共 1 行可分析"]
    page.find("#preview th button").click()
    page.until("#row-count", ["共 2 行可分析"])
    page.describe(CLASSES)
    assert page.texts("#some-texts li")[0] == "催单\n快递三天还没到"


def test_the_sample_runs_in_a_narrow_window_with_no_outside_asset(page, server):
    size = page.browser.get_window_size()
    page.browser.set_window_size(500, 800)
    try:
        for control in ("#use-sample", "#to-task", ".label-name", "#analyse", ".choice"):
            page.click(control)
            assert page.script("return window.scrollMaxX") == 0
    finally:
        page.browser.set_window_size(**size)
    loaded = page.script("return performance.getEntriesByType('resource').map((e) => e.name)")
    assert {url.split("/")[2] for url in loaded} == {server.address}


def test_only_the_newest_window_works_and_starting_over_forgets(page, server):
    page.start()
    page.review(1)
    older = page.browser.current_window_handle
    page.browser.switch_to.new_window("tab")
    BrowserPage(page.browser, server.url)
    page.until("#questions small", ["已复核 1"])
    page.browser.close()
    page.browser.switch_to.window(older)
    wait_for(lambda: "另一个窗口" in page.find("main").text)
    assert not page.find("#review-step").is_displayed()

    page.reload()
    page.find("#start-over").click()
    page.browser.switch_to.alert.accept()
    page.shown("#welcome")
    page.browser.refresh()
    page.start()
    assert page.texts("#questions small") == []


def test_ten_thousand_rows_stop_go_on_and_draw_only_what_is_in_sight(page):
    def done():
        return int(
            re.search(r"([\d,]+) / 10,000", page.texts("#progress-text")[0])[1].replace(",", "")
        )

    texts = [f"{TEXTS[i % len(TEXTS)]}{i}" for i in range(10_000)]
    page.drop(texts)
    page.describe(CLASSES)
    page.click("#analyse")
    page.shown("#review-step")
    wait_for(done)
    page.click("#stop")
    wait_for(lambda: "已停止" in page.texts("#progress-text")[0])
    stopped = done()
    page.reload()
    assert 0 < done() == stopped < len(texts)

    page.click("#stop")
    page.settle()
    page.choose("all")
    page.press(Keys.ESCAPE, Keys.END)
    assert page.current() == texts[-1] and page.listed()[texts[-1]]
    assert len(page.texts(".item")) < 50
    assert sum(int(n.replace(",", "")) for n in page.texts(".share span.number")) == len(texts)
    [rows, *_] = read_workbook(page.download("Excel 报表", "工单 结果.xlsx").read_bytes()).values()
    assert [row[1] for row in rows[1:]] == texts and all(row[2] for row in rows)
