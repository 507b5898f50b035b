import json
import random

from tests.grammar.json import fuzz
from tests.grammar.json.random_schemas import random_value


def test_rewriting_arbitrary_json():
    rng = random.Random(0)
    compiled = sum(fuzz.rewriting(rng.randbytes(40)) for _ in range(1500))
    assert 100 < compiled < 1400


def test_tracking_arbitrary_bytes():
    rng, whole = random.Random(0), 0
    for index in range(1000):
        text = bytearray(json.dumps([random_value(rng), random_value(rng)], ensure_ascii=False).encode())
        if rng.random() < 0.5:
            text[rng.randrange(len(text))] = rng.choice(b'[]{},:"\\ a1e\xff')
        whole += fuzz.tracking(bytes([index % 256]) + text)
    assert whole > 200
