import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from guided.server import Settings, trials
from tests.server.harness import error_of, serving

# It would take 2**40 states to learn that this terminal matches nothing.
TANGLED = "start: T\nT: /[ab]*a[ab]{40}/ & ~/[ab]*a[ab]{40}[ab]{0,0}|[ab]*a[ab]{39}[ab]/"


def trial_processes():
    return [child for child in psutil.Process().children() if "trial_process" in " ".join(child.cmdline())]


def test_a_costly_grammar_is_refused_and_meanwhile_others_are_served():
    with serving(Settings(grammar_seconds=0.5)) as served, ThreadPoolExecutor() as clients:
        costly = clients.submit(served.chat, guided_grammar=TANGLED)
        answered = 0
        while not costly.done():
            assert served.content(guided_choice=[str(answered)]) == str(answered)
            answered += 1
        error = error_of(costly.result())
        assert (error["param"], error["code"]) == ("guided_grammar", "grammar_too_costly")
        assert answered > 2
        assert served.content(guided_choice=["after"]) == "after"


def test_a_verdict_is_remembered(served):
    assert served.content(guided_choice=["once"]) == "once"
    error_of(served.chat(guided_regex="(once"))
    children = trial_processes()
    for child in children:
        child.suspend()
    try:
        assert served.content(guided_choice=["once"]) == "once"
        error_of(served.chat(guided_regex="(once"))
    finally:
        for child in children:
            child.resume()


def test_a_grammar_too_slow_for_the_quick_lane_is_still_served(monkeypatch):
    monkeypatch.setattr(trials, "QUICK_SECONDS", 0.001)
    others = trial_processes()
    with serving() as served:
        assert served.content(guided_choice=[f"item {n}" for n in range(20_000)]).startswith("item ")
        assert len(trial_processes()) == len(others) + 2
    assert trial_processes() == others


def test_a_trial_process_that_was_killed_is_replaced(served):
    for child in trial_processes():
        child.kill()
    assert served.content(guided_choice=["anew"]) == "anew"


@pytest.mark.parametrize("grammar", ['root ::= [ab] "cccc"', 'start: /[ab]/ "cccc"'])
def test_gbnf_and_lark_force_no_text_since_llguidance_has_no_limit_on_that(served, grammar):
    forced = 'guided_tokens_total{kind="forced"}'
    before = served.metric(forced)
    assert served.content(grammar=grammar)[1:] == "cccc"
    assert served.metric(forced) == before
    served.content(guided_regex="[ab]cccc")
    assert served.metric(forced) == before + 4


@pytest.mark.parametrize(
    ("work", "status"),
    [
        ("time.sleep(0.2)", 0),
        ("while True: pass", 1),
        ("re.match('(a+)+$', 'a' * 99 + 'b')", -signal.SIGPROF),
        ("block = b'x' * 30_000_000; time.sleep(60)", 1),
    ],
    ids=["waits", "loops", "holds the GIL", "grows"],
)
def test_a_trial_dies_of_cpu_time_the_gil_or_memory(work, status):
    program = (
        "import re, time\nfrom guided.server import trial_process as trial\n"
        f"trial.MAX_MEMORY_BYTES = 20_000_000\nwith trial._dying_after(0.3):\n    {work}"
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    finished = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True)
    assert (finished.returncode, finished.stderr) == (status, b"")
