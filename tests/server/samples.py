"""Texts, tasks and adapters for the analyzer."""

import json

import numpy as np

from .models import write

TEXT = "张三明天在北京核对库存"
TEXTS = [TEXT, "😡 商品\0没收到[SEP]，申请退款！", "", '请李四负责"上海"的\\会议\n']
DESCRIPTION = "提取人名和地点"
SCHEMA = {"人名": {"时间": None}, "地点": None}
LABELS = ["物流", "退款", "其他"]
SHORT = {"text": TEXT, "labels": LABELS}
# Minutes of work for the tiny model, so it holds its place until its client leaves.
ENDLESS = {"text": (TEXT + "。") * 10_000, "labels": [f"第{i}类" for i in range(300)]}
QUEUE = "xiyi_analysis_queue_texts"
OUTCOMES = "xiyi_task_texts_total"


def cli_rows(command, *arguments, texts=TEXTS):
    stdin = "".join(json.dumps({"text": text}) + "\n" for text in texts).encode()
    return command.rows(*arguments, "--input", "-", stdin=stdin)


def write_tasks(path, **tasks):
    return write(path, json.dumps({"tasks": tasks}, ensure_ascii=False))


def write_adapter(path, tiny, factor):
    """The tiny model's adapter, with its changes to the encoder multiplied by `factor`."""
    data = bytearray((tiny / "adapted/adapter.safetensors").read_bytes())
    start = 8 + int.from_bytes(data[:8], "little")
    for name, entry in json.loads(data[8:start]).items():
        if name.endswith(".b"):
            begin, end = (start + offset for offset in entry["data_offsets"])
            data[begin:end] = (np.frombuffer(data[begin:end], np.float32) * factor).tobytes()
    return write(path, bytes(data))
