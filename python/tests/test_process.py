"""Threads, Ctrl-C, terminals, forks and the command."""

import doctest
import json
import multiprocessing
import os
import pty
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import pytest
import seqsweep
from conftest import COMMAND, PROJECT, write_endless_search

DIRECT = build_opener(ProxyHandler({}))


def python(program, **arguments):
    return subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE, text=True, **arguments)


def test_a_long_job_shows_progress_lets_threads_run_and_stops_at_ctrl_c():
    write_endless_search()
    program = """if True:
        import seqsweep, sys, threading
        threading.Thread(target=lambda: print(sys.stdin.readline(), end="", flush=True)).start()
        try:
            seqsweep.search("many.fa", "many.fa", backend="cpu", threads=1)
        except KeyboardInterrupt:
            while seqsweep._core.running():
                pass
            print(len(seqsweep.locate("WCGPC", "proteins.fa")))
    """
    screen, terminal = pty.openpty()
    child = python(program, stdin=subprocess.PIPE, stderr=terminal)
    os.close(terminal)
    try:
        assert os.read(screen, 100).startswith(b"\rsearch [")
        print("echo", file=child.stdin, flush=True)
        assert child.stdout.readline() == "echo\n"
        child.send_signal(signal.SIGINT)
        assert child.communicate(timeout=30)[0] == "1\n"
    finally:
        child.kill()


def test_threads_share_a_database():
    database = seqsweep.Database("proteins.fa")
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda _: list(seqsweep.search("queries.fa", database)), range(8)))
    assert found == 8 * [list(seqsweep.search("queries.fa", "proteins.fa"))]


def in_a_child(top):
    return seqsweep.search("queries.fa", inherited, top=top)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_forked_processes_use_their_parents_database():
    global inherited
    inherited = seqsweep.Database("proteins.fa", backend="cpu")
    expected = [list(in_a_child(top)) for top in (1, 2)]
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert [list(hits) for hits in pool.map_async(in_a_child, (1, 2)).get(60)] == expected


def test_a_process_forked_during_a_job_raises():
    write_endless_search()
    program = """if True:
        import os, seqsweep, threading
        threading.Thread(target=lambda: seqsweep.search("many.fa", "many.fa", backend="cpu", threads=1)).start()
        while not seqsweep._core.running():
            pass
        if os.fork() == 0:
            try:
                seqsweep.search("queries.fa", "proteins.fa")
            except seqsweep.Error as error:
                print(error, flush=True)
        os._exit(0)
    """
    assert "spawn" in python(program).communicate(timeout=60)[0]


def test_the_command_has_its_exit_codes():
    assert subprocess.run([COMMAND, "search", "-q", "none.fa", "-d", "proteins.fa"]).returncode == 1
    assert subprocess.run([sys.executable, "-m", "seqsweep", "search", "--nonsense"]).returncode == 2


def test_the_commands_server_resumes_a_job_in_a_process_of_its_own():
    def start():
        flags = "serve --listen 127.0.0.1:0 --db db=many.fa --backend cpu --threads 1"
        server = subprocess.Popen([COMMAND, *flags.split()], stderr=subprocess.PIPE, text=True)
        servers.append(server)
        return (json.loads(line) for line in server.stderr)

    def wait_for(log, event):
        return next(line for line in log if line["event"] == event)

    def wait_until_it_computes(url, job):
        with DIRECT.open(f"{url}/v1/jobs/{job}/events") as events:
            assert any(b'"running"' in line and b"looks like" in line for line in events)

    write_endless_search()
    servers = []
    try:
        url = wait_for(start(), "listening")["url"]
        request = {"command": "search", "db": "db", "query": Path("many.fa").read_text()}
        submission = Request(f"{url}/v1/jobs", json.dumps(request).encode(), {"content-type": "application/json"})
        job = json.load(DIRECT.open(submission))["id"]
        wait_until_it_computes(url, job)
        servers[0].kill()
        servers[0].wait()
        log = start()
        url = wait_for(log, "listening")["url"]
        wait_for(log, "job_isolated")
        wait_until_it_computes(url, job)
    finally:
        for server in servers:
            server.kill()


def test_the_manuals_examples():
    page = (PROJECT / "docs/python.md").read_text().replace("\n```", "\n\n```")
    examples = doctest.DocTestParser().get_doctest(page, {}, "python.md", "docs/python.md", 0)
    outcome = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(examples)
    assert outcome.attempted > 5 and not outcome.failed
