"""Running the program for one request: it gets the prompt on standard input, and prints its reply."""

import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO

from dshmem_core.plugin import ORGANIZER_FOLDER_PREFIX, ORGANIZER_VARIABLE, ModelError, Settings

MAX_OUTPUT_BYTES = 4_000_000  # on each of its two streams
MAX_COMPLAINT_BYTES = 600  # the end of what a program that failed has printed
POLL_SECONDS = 0.1


def output_of(run: Sequence[str], text: str, seconds: float, settings: Settings) -> str:
    """What a program prints for `text`, in an empty folder and within `seconds`. Raises ModelError."""
    name, *arguments = run
    command = [_find_program(name, settings), *arguments]
    # Files, since a pipe would wait for any child that the program leaves behind.
    with (
        TemporaryDirectory(prefix=ORGANIZER_FOLDER_PREFIX, ignore_cleanup_errors=True) as folder,
        TemporaryFile() as question,
        TemporaryFile() as answer,
        TemporaryFile() as complaints,
    ):
        question.write(text.encode())
        question.seek(0)
        process = _start(command, folder, question, answer, complaints)
        try:
            status = _wait(name, process, (answer, complaints), seconds)
        finally:
            _end_with_children(process)
        if status != 0:
            raise ModelError(f'The program "{name}" exited with {status}: {_tail(complaints) or _tail(answer)}')
        answer.seek(0)
        return answer.read(MAX_OUTPUT_BYTES).decode("utf-8-sig", errors="replace")


def _wait(name: str, process: subprocess.Popen[bytes], outputs: Sequence[IO[bytes]], seconds: float) -> int:
    """The program's exit status. Raises ModelError if it takes too long, or prints too much."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(subprocess.TimeoutExpired):
            process.wait(POLL_SECONDS)
        if any(_size(output) > MAX_OUTPUT_BYTES for output in outputs):
            raise ModelError(f'The program "{name}" printed over {MAX_OUTPUT_BYTES:,} bytes.')
        if process.returncode is not None:
            return process.returncode
    raise ModelError(f'The program "{name}" did not finish within its timeout of {seconds:g} s.')


def _find_program(name: str, settings: Settings) -> str:
    """The program's full path. A relative one starts at the memory directory, never at the run's folder."""
    path = os.path.expanduser(name)
    if os.path.dirname(path):
        path = str(settings.memory_dir / path)
    found = shutil.which(path)
    if not found or not os.path.isabs(found):
        raise ModelError(f'Cannot find the program "{name}". In `run`, it and each argument are items of a list.')
    return found


def _start(
    command: Sequence[str], folder: str, stdin: IO[bytes], stdout: IO[bytes], stderr: IO[bytes]
) -> subprocess.Popen[bytes]:
    environment = os.environ | {ORGANIZER_VARIABLE: "1", "PWD": folder}
    creation_flags = 0
    if sys.platform == "win32":
        creation_flags = subprocess.CREATE_NO_WINDOW
    try:
        return subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,  # which makes it and its children a group
            creationflags=creation_flags,
        )
    except OSError as error:
        raise ModelError(f'Cannot start the program "{command[0]}": {error.strerror}.') from error


def _end_with_children(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError):  # all have ended already
        if sys.platform != "win32":
            os.killpg(process.pid, signal.SIGKILL)
        elif process.poll() is None:
            taskkill = os.path.expandvars(r"%SystemRoot%\System32\taskkill.exe")  # never one in the working directory
            command = [taskkill, "/F", "/T", "/PID", str(process.pid)]
            subprocess.run(command, capture_output=True, creationflags=subprocess.CREATE_NO_WINDOW)
    process.kill()
    process.wait()


def _size(output: IO[bytes]) -> int:
    return os.fstat(output.fileno()).st_size


def _tail(output: IO[bytes]) -> str:
    output.seek(max(0, _size(output) - MAX_COMPLAINT_BYTES))
    return " ".join(output.read().decode(errors="replace").split())
