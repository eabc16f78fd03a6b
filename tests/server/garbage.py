"""Seeded damage to valid requests."""

import copy

ODD_VALUES = [
    *(None, True, "", "好", "\0", "a" * 3000, [], {}, [[]], [None], {"a": {}}),
    *(0, -1, 1, 0.5, 1e308, 2**31, 2**32, 2**62, 2**63, 2**64, -(2**63), float("nan")),
]
ODD_BYTES = [
    b"\0",
    b"\xff" * 4,
    b"\r\n",
    b'"',
    b"\\",
    b"\\ud800",
    b"[" * 200,
    b"-",
    b"9" * 20,
    b"%",
]


def damage_bytes(random, data):
    data = bytearray(data)
    for _ in range(random.randint(1, 3)):
        at = random.randrange(len(data) + 1)
        new = random.choice([b"", random.randbytes(1), random.choice(ODD_BYTES), data[:at][-9:]])
        data[at : at + random.choice([0, 1, 1, 1, 4, 1000])] = new
    return bytes(data)


def damage_json(random, value):
    """Replaces, removes or repeats one value, at any depth."""

    def places(parent):
        for key in parent if isinstance(parent, dict) else range(len(parent)):
            yield parent, key
            if isinstance(parent[key], dict | list):
                yield from places(parent[key])

    value = copy.deepcopy(value)
    parent, key = random.choice(list(places(value)))
    if (choice := random.random()) < 0.1:
        del parent[key]
    elif choice < 0.2 and isinstance(parent, list):
        parent.append(parent[key])
    else:
        parent[key] = random.choice(ODD_VALUES)
    return value
