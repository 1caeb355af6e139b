"""The commands as real processes: pipes, kills, full disks, rivals and limits."""

import gzip
import json
import os
import select
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from nearkin import load

resource = pytest.importorskip("resource", reason="needs POSIX limits and signals")

NEARKIN = [sys.executable, "-m", "nearkin"]
PATIENCE = 30  # seconds
# Thread pools reserve address space by the core, which would count against a cap on memory.
ONE_THREAD = {**os.environ, "OPENBLAS_NUM_THREADS": "1", "POLARS_MAX_THREADS": "1"}
WRITERS = ["fit fruit.csv --label kind --k 1", "add fruit.kin fruit.csv"]


def run(command, limits=(), program=NEARKIN, **more):
    def limit():
        for kind, amount in limits:
            resource.setrlimit(kind, (amount, amount))

    return subprocess.run(
        [*program, *command.split()],
        capture_output=True,
        timeout=PATIENCE,
        preexec_fn=limit,
        env=ONE_THREAD,
        **more,
    )


@contextmanager
def started(command):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*NEARKIN, *command.split()], bufsize=0, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def next_line(pipe):
    assert select.select([pipe], [], [], PATIENCE)[0], "no answer came"
    return pipe.readline().decode()


def wait_for_partial_output():
    deadline = time.monotonic() + PATIENCE
    while not any(path.stat().st_size for path in Path().glob(".*.partial")):
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize(
    "opening", [b"", b"length,mass,colour\r\n", b"\xff\xfe\x00booting\r\n", b"0,green\r\n"]
)
def test_each_line_from_a_sensor_is_answered_as_it_arrives(fruit, opening):
    with started("predict fruit.kin") as process:
        process.stdin.write(opening)
        time.sleep(0.4)
        process.stdin.write(b"4,50,green\r\n")
        assert next_line(process.stdout).startswith("length,mass,colour,prediction,")
        assert next_line(process.stdout).startswith("4,50,green,fig,")
        process.stdin.write(b"9,1")
        time.sleep(0.05)
        process.stdin.write(b"70,brown\r\n")
        assert next_line(process.stdout).startswith("9,170,brown,pear,")


def test_a_garbled_line_costs_only_itself(fruit):
    with started("predict fruit.kin - --json") as process:
        process.stdin.write(b"4,50,green\n")
        assert json.loads(next_line(process.stdout))["prediction"] == "fig"
        noise = b'4,5\n4,x0,green\n4,50,gr\xffn\n4,5,0,green\n4,"50,green\n'
        out, err = process.communicate(noise + b"# turning\n9,170,brown\n", PATIENCE)
        assert [json.loads(line)["prediction"] for line in out.splitlines()] == ["pear"]
        assert all(f"Row {row} of standard input" in err.decode() for row in range(2, 7))
        assert (process.returncode, b"Skipped 5 " in err) == (2, True)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_fit_from_standard_input(fruit, pack):
    assert (
        run("fit - --label kind --k 1", input=pack(Path("fruit.csv").read_bytes())).returncode == 0
    )
    assert load("model.kin").labels.tolist() == ["fig", "pear"]


def test_a_file_redirected_in_is_not_overwritten(fruit):
    with Path("fruit.csv").open() as data:
        assert b"overwrite an input" in run("predict fruit.kin -o fruit.csv", stdin=data).stderr


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_keeps_what_a_sensor_gave(fruit, ending):
    with started("predict fruit.kin -o out.csv") as process:
        process.stdin.write(b"4,50,green\n")
        wait_for_partial_output()
        time.sleep(0.2)
        process.send_signal(ending)
        process.wait(PATIENCE)
    assert "4,50,green,fig" in Path("out.csv").read_text()


def test_unplugging_a_sensor_keeps_its_whole_lines(nearkin, fruit, monkeypatch):
    # Reading a pseudo-terminal whose other end has closed fails as an unplugged device does.
    device, sensor = os.openpty()
    os.write(sensor, b"4,50,green\n9,170,green\n9,170,gr")
    os.close(sensor)
    with os.fdopen(device) as stream:
        monkeypatch.setattr(sys, "stdin", stream)
        assert "disconnected" in nearkin("predict fruit.kin -o out.csv").err
    assert len(Path("out.csv").read_text().splitlines()) == 3


def test_a_kill_during_predict_leaves_the_old_file(fruit):
    Path("out.csv").write_text("old")
    with started("predict fruit.kin -o out.csv") as process:
        process.stdin.write(b"4,50,green\n")
        wait_for_partial_output()
    assert Path("out.csv").read_text() == "old"


@pytest.mark.parametrize("command", WRITERS)
def test_a_kill_while_saving_leaves_the_old_model_and_frees_the_lock(nearkin, fruit, command):
    # With its default action restored, the signal for a file past its limit kills mid-write.
    fragile = (
        "import signal, sys; signal.signal(signal.SIGXFSZ, signal.SIG_DFL);"
        "from nearkin.cli import main; sys.exit(main())"
    )
    before = fruit.read_bytes()
    limits = [(resource.RLIMIT_FSIZE, 3000), (resource.RLIMIT_CORE, 0)]
    assert run(command, limits, [sys.executable, "-Bc", fragile]).returncode == -signal.SIGXFSZ
    assert fruit.read_bytes() == before
    nearkin(command)


@pytest.mark.parametrize(
    "command",
    [
        *WRITERS,
        *(f"predict fruit.kin fruit.csv -o out.{end}" for end in ("csv", "xlsx", "parquet")),
    ],
)
def test_a_full_disk_leaves_the_old_file(fruit, command):
    target = Path(command.split()[-1]) if "predict" in command else fruit
    if not target.exists():
        target.write_text("old")
    before = target.read_bytes()
    outcome = run(command, [(resource.RLIMIT_FSIZE, 1000)], [sys.executable, "-Bm", "nearkin"])
    assert (outcome.returncode, target.read_bytes()) == (2, before)
    assert outcome.stderr.startswith(b"nearkin: Cannot write")
    assert b"Traceback" not in outcome.stderr
    assert not list(Path().glob(".*.partial"))


def test_adds_at_once_lose_no_rows(fruit):
    with (
        started("add fruit.kin -") as first,
        started("add fruit.kin -") as second,
        started("add fruit.kin -") as third,
    ):
        time.sleep(1)  # with no lock, each would by now hold its own copy of the old model
        for number, process in enumerate((first, second, third)):
            process.stdin.write(b"length,mass,colour,kind\n5,60,green,new%d\n" % number)
            process.stdin.close()
        assert [process.wait(PATIENCE) for process in (first, second, third)] == [0, 0, 0]
    assert sorted(load(fruit).labels) == ["fig", "new0", "new1", "new2", "pear"]
    assert not list(Path().glob(".*"))


def packed(block, times):
    return gzip.compress(block, 1) * times


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: packed(b"0" * 10**7, 1000), b"line of more than 4,000,000 characters"),
        (lambda: packed(b"1," * 30_000 + b"1\n", 10_000), b"the limit is 20,000"),
        (lambda: packed(b"\n" * 10**7, 1000), b"no table"),
        (lambda: packed(b'a,b\n1,"', 1) + packed(b"x\n" * 10**6, 1000), b"opens a quote"),
        (lambda: packed(b"".join(b'{"%d": 1}\n' % n for n in range(10**5)), 1), b"limit is 20,000"),
    ],
    ids=["endless line", "too wide", "endless blank lines", "endless quote", "endless keys"],
)
def test_past_a_limit_the_refusal_needs_little_time_or_memory(nearkin, make, message):
    Path("huge.csv.gz").write_bytes(make())
    limits = [(resource.RLIMIT_AS, 1 << 30), (resource.RLIMIT_CPU, 10)]
    outcome = run("fit huge.csv.gz --label last", limits)
    assert outcome.returncode == 2
    assert message in outcome.stderr
