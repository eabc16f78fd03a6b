"""Writes a state dict as torch.save does, with Python's pickler but without PyTorch."""

import io
import json
import pickle
import struct
import sys
import types
import zipfile
from collections import OrderedDict
from unittest import mock


class FloatStorage:
    __module__ = "torch"

    def __init__(self, key, data):
        self.key, self.data = key, data


def _rebuild_tensor_v2():
    raise AssertionError("only its name is pickled")


_rebuild_tensor_v2.__module__ = "torch._utils"


class Tensor:
    def __init__(self, storage, shape):
        self.storage, self.shape = storage, tuple(shape)

    def __reduce__(self):
        strides = [1]
        for size in self.shape[:0:-1]:
            strides.insert(0, strides[0] * size)
        return _rebuild_tensor_v2, (
            self.storage,
            0,
            self.shape,
            tuple(strides),
            False,
            OrderedDict(),
        )


class Pickler(pickle.Pickler):
    def persistent_id(self, value):
        if isinstance(value, FloatStorage):
            return ("storage", FloatStorage, value.key, "cpu", len(value.data) // 4)


def pickled(value, protocol):
    modules = {
        "torch": types.SimpleNamespace(FloatStorage=FloatStorage),
        "torch._utils": types.SimpleNamespace(_rebuild_tensor_v2=_rebuild_tensor_v2),
    }
    buffer = io.BytesIO()
    with mock.patch.dict(sys.modules, modules):
        Pickler(buffer, protocol).dump(value)
    return buffer.getvalue()


def from_safetensors(data, container="zip", protocol=2):
    (size,) = struct.unpack_from("<Q", data)
    header = json.loads(data[8 : 8 + size])
    del header["__metadata__"]
    state = OrderedDict()
    state._metadata = OrderedDict({"": {"version": 1}})
    for key, (name, entry) in enumerate(header.items()):
        begin, end = (8 + size + offset for offset in entry["data_offsets"])
        state[name] = Tensor(FloatStorage(str(key), data[begin:end]), entry["shape"])
    storages = [tensor.storage for tensor in state.values()]

    if container == "old":
        parts = [0x1950A86A20F9469CFC6C, 1001, {"little_endian": True}, state]
        parts.append([storage.key for storage in storages])
        arrays = [struct.pack("<Q", len(s.data) // 4) + s.data for s in storages]
        return b"".join([pickled(part, protocol) for part in parts] + arrays)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("archive/data.pkl", pickled(state, protocol))
        for storage in storages:
            archive.writestr(f"archive/data/{storage.key}", storage.data)
    return buffer.getvalue()
