"""Running a Python function as the test, in worker processes that stay warm. `serving` is their side."""

from __future__ import annotations

import json
import os
import queue
import select
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from .processes import FIRST_TIMEOUT, Job, Runner, end_session, environment
from .trials import ReduceError


class _Worker:
    """A process that has imported the test, and keeps a forked server running to call it."""

    def __init__(self, reference: str, dialects: Sequence[str]) -> None:
        self._reference = reference
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._unread = b""
        self.server: int | None = None
        main = f"from {__package__}.serving import main; main()"
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", main, reference, *dialects],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log, bufsize=0, start_new_session=True,
        )  # fmt: skip

    def await_server(self) -> int:
        while (message := self._receive(0)) is not None:  # it may have died between two tests
            self.server = message.get("server")
        while self.server is None:
            message = self._receive(FIRST_TIMEOUT)
            if message is None:
                raise ReduceError(f"cannot load the test {self._reference}: it took more than {FIRST_TIMEOUT:g} s")
            self.server = message.get("server")
        return self.server

    def run(self, job: Job, settings: Mapping[str, Any] | None) -> int | None:
        assert self.process.stdin is not None
        server = self.await_server()
        paths = {"candidate": str(job.candidate), "output": str(job.output)}
        request: dict[str, Any] = {
            "server": server,
            "passes": list(job.passes),
            "environment": environment(job),
            **paths,
        }
        request |= {} if settings is None else {"settings": settings}
        with suppress(BrokenPipeError):  # receiving will tell why
            self.process.stdin.write(json.dumps(request).encode() + b"\n")
        reply = self._receive(job.timeout)
        if reply is None:
            end_session(server)
        if reply is None or "died" in reply:
            self.server = None
        return None if reply is None else int(reply["status"])

    def stop(self) -> None:
        for leader in filter(None, (self.process.pid, self.server)):
            end_session(leader)
        self.process.communicate()
        self._log.close()

    def _receive(self, timeout: float) -> dict[str, Any] | None:
        assert self.process.stdout is not None
        deadline = time.monotonic() + timeout
        while b"\n" not in self._unread:
            if not select.select([self.process.stdout], [], [], max(0, deadline - time.monotonic()))[0]:
                return None
            data = os.read(self.process.stdout.fileno(), 4096)
            if not data:
                self._log.seek(0)
                said = self._log.read().decode("utf-8", "replace").strip()
                raise ReduceError(f"cannot load the test {self._reference}: {said or 'its process ended'}")
            self._unread += data
        line, _, self._unread = self._unread.partition(b"\n")
        message: dict[str, Any] = json.loads(line)
        return message


class WorkerRunner(Runner):
    """`reference` is `file.py:function` or `package.module:function`; `dialects` are as `--dialect` takes them.

    A built-in test also gets `settings`, as they are at each run.
    """

    def __init__(self, reference: str, dialects: Sequence[str] = (), settings: Mapping[str, Any] | None = None) -> None:
        super().__init__()
        self._settings = settings
        self._reference = reference
        self._dialects = dialects
        self._idle: queue.SimpleQueue[_Worker] = queue.SimpleQueue()

    def run(self, job: Job) -> int | None:
        try:
            worker = self._idle.get_nowait()
        except queue.Empty:
            worker = _Worker(self._reference, self._dialects)
        try:
            with self._watching(worker.process.pid):
                status = worker.run(job, self._settings)
        except BaseException:
            worker.stop()
            raise
        self._idle.put(worker)
        if self._closed:
            self._stop_idle()
        return status

    def close(self) -> None:
        super().close()
        self._stop_idle()

    def _stop_idle(self) -> None:
        with suppress(queue.Empty):
            while True:
                self._idle.get_nowait().stop()
