"""The `guided` command as a real process."""

import subprocess
import sys
import time
from contextlib import contextmanager

GUIDED = [sys.executable, "-c", "from guided.cli import main; main(prog_name='guided')"]


def run(*arguments, stdin=b"", **settings):
    """Exit status, standard output and standard error."""
    done = subprocess.run([*GUIDED, *map(str, arguments)], input=stdin, capture_output=True, **settings)
    assert b"Traceback" not in done.stderr, done.stderr.decode()
    return done.returncode, done.stdout.decode(), done.stderr.decode()


@contextmanager
def started(*arguments, **settings):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([*GUIDED, *map(str, arguments)], bufsize=0, **pipes | settings) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for_lines(path, count, process):
    while not path.exists() or path.read_bytes().count(b"\n") < count:
        assert process.poll() is None, process.stderr.read().decode()
        time.sleep(0.002)
