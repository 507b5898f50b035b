"""How much of the official JSON Schema Test Suite replay gets right, for each draft in the corpus.

    python -m benchmarks.schema_test_suite CORPORA

The required tests count, less those that need remote references, custom vocabularies or formats that assert
nothing. A schema that names no draft is given that of its folder.
"""

import json
from collections import Counter

from benchmarks.conformance import parser_for, replay_instances

DRAFTS = {
    "draft4": "http://json-schema.org/draft-04/schema#",
    "draft6": "http://json-schema.org/draft-06/schema#",
    "draft7": "http://json-schema.org/draft-07/schema#",
    "draft2019-09": "https://json-schema.org/draft/2019-09/schema",
    "draft2020-12": "https://json-schema.org/draft/2020-12/schema",
}
LEFT_OUT = {"format.json", "refRemote.json", "vocabulary.json"}


def measure(folder):
    """The counts for one draft's folder, and a line for each test that went wrong."""
    counts, lines = Counter(), []
    for file in sorted(file for file in folder.glob("*.json") if file.name not in LEFT_OUT):
        for group in json.loads(file.read_text(encoding="utf-8")):
            schema, tests = group["schema"], group["tests"]
            if isinstance(schema, dict):
                schema = {"$schema": DRAFTS[folder.name], **schema}
            refusal, wrong = replay_instances(schema, tests)
            if "nothing is fetched" in (refusal or "") and "localhost:1234" in json.dumps(schema):
                continue
            accepted = sum(not tests[index]["valid"] for index in wrong)
            counts.update(tests=len(tests), right=len(tests) - len(wrong), accepted=accepted)
            lines += [
                f"{file.name}: {group['description']}: {tests[index]['description']}" for index in wrong
            ]
    return counts, lines


def main():
    suite = parser_for(__doc__).parse_args().corpora / "json-schema-test-suite"
    for name in filter(lambda name: (suite / name).is_dir(), DRAFTS):
        counts, lines = measure(suite / name)
        right, tests = counts["right"], counts["tests"]
        print(
            f"{name}: {right} of {tests} right ({right / tests:.1%}), {counts['accepted']} invalid accepted"
        )
        print(*(f"    {line}" for line in lines), sep="\n")


if __name__ == "__main__":
    main()
