"""Runs a command beside a container's process, for `kubectl exec`."""

import asyncio
import contextlib
import json
import os
import re
import subprocess
import termios
from typing import IO

from gherkube.errors import GherkubeError
from gherkube.kube.objects import Object
from gherkube.providers.local.kubelet.container import Container
from gherkube.providers.local.kubelet.launch import Launch
from gherkube.providers.local.kubelet.server.http import BadRequest, Exchange
from gherkube.providers.local.kubelet.server.streams import Opened, Stream
from gherkube.providers.local.kubelet.server.upgrade import serve_streams
from gherkube.providers.local.linux.children import Children

_CHANNELS = ("stdin", "stdout", "stderr", "error", "resize")
_OPTIONS = {"input": "stdin", "output": "stdout", "error": "stderr", "tty": "resize"}
_POLL_SECONDS = 0.01


async def serve_exec(exchange: Exchange, container: Container, children: Children) -> None:
    if (launch := container.running) is None:
        raise BadRequest(f'container "{container.spec["name"]}" is not running')
    if not (command := exchange.query.get("command")):
        raise BadRequest("No command is given.")
    wanted = {"error", *(name for option, name in _OPTIONS.items() if exchange.is_set(option))}
    if "resize" in wanted:
        wanted.discard("stderr")

    async def work(opened: Opened) -> None:
        streams: dict[str, Stream] = {}
        while wanted - streams.keys():
            stream = await opened.get()
            if (name := stream.headers["streamtype"]) in wanted:
                streams[name] = stream
        try:
            with contextlib.ExitStack() as stack:
                run = _Command(streams, stack)
                status = _status(await run.until_exit(command, launch, container, children))
        except GherkubeError as error:
            status = {"status": "Failure", "reason": "InternalError", "message": str(error)}
        await streams["error"].write(json.dumps({"metadata": {}, **status}).encode())
        for stream in streams.values():
            stream.discard()
            await stream.write(b"")

    await serve_streams(exchange, [{"streamtype": name} for name in _CHANNELS], work)


class _Command:
    """Connects a command to the client's streams, by pipes or a terminal."""

    def __init__(self, streams: dict[str, Stream], stack: contextlib.ExitStack) -> None:
        self._streams, self._stack = streams, stack

    async def until_exit(
        self, command: list[str], launch: Launch, container: Container, children: Children
    ) -> int:
        child, ends = self._spawn(launch, command)
        self._stack.callback(children.wait, child)
        self._stack.callback(children.kill, child)
        async with asyncio.TaskGroup() as tasks:
            outputs = [name for name in ("stdout", "stderr") if name in ends]
            for name in outputs:
                tasks.create_task(self._streams[name].copy_from(await self._reader(ends[name])))
            inputs = []
            if "stdin" in ends:
                writer = await self._writer(ends["stdin"])
                inputs.append(tasks.create_task(self._streams["stdin"].copy_to(writer)))
            if "resize" in ends:
                inputs.append(tasks.create_task(_resize(self._streams["resize"], ends["resize"])))
            while child.poll() is None:
                if container.running is not launch:
                    children.kill(child)
                await asyncio.sleep(_POLL_SECONDS)
            code = children.wait(child)
            for task in inputs:
                task.cancel()
        return code

    def _spawn(
        self, launch: Launch, command: list[str]
    ) -> tuple[subprocess.Popen[bytes], dict[str, IO[bytes]]]:
        """Start the command, and return it with this side's file for each stream."""
        names, ends = self._streams.keys() - {"error"}, dict[str, IO[bytes]]()
        if "resize" in names:
            ours, theirs = os.openpty()
            with os.fdopen(theirs, "r+b", 0) as terminal, os.fdopen(ours, "r+b", 0):
                child = launch.spawn(launch.local(command), terminal, stdin=terminal)
                ends = {name: os.fdopen(os.dup(ours), "r+b", 0) for name in names}
        else:
            stdin, stdout, stderr = (
                subprocess.PIPE if name in names else subprocess.DEVNULL for name in _CHANNELS[:3]
            )
            child = launch.spawn(launch.local(command), stdout, stdin=stdin, stderr=stderr)
            ends = {name: getattr(child, name) for name in names}
        for file in ends.values():
            self._stack.enter_context(file)
        return child, ends

    async def _reader(self, file: IO[bytes]) -> asyncio.StreamReader:
        reader, loop = asyncio.StreamReader(), asyncio.get_running_loop()
        transport, _ = await loop.connect_read_pipe(
            lambda: asyncio.StreamReaderProtocol(reader), file
        )
        self._stack.callback(transport.close)
        return reader

    async def _writer(self, file: IO[bytes]) -> asyncio.StreamWriter:
        loop = asyncio.get_running_loop()
        transport, protocol = await loop.connect_write_pipe(
            lambda: asyncio.StreamReaderProtocol(asyncio.StreamReader()), file
        )
        self._stack.callback(transport.close)
        return asyncio.StreamWriter(transport, protocol, None, loop)


async def _resize(stream: Stream, terminal: IO[bytes]) -> None:
    while data := await stream.read():
        for size in map(json.loads, re.findall(rb"\{.*?\}", data)):
            termios.tcsetwinsize(terminal, (size["Height"], size["Width"]))


def _status(code: int) -> Object:
    if code == 0:
        return {"status": "Success"}
    return {
        "status": "Failure",
        "reason": "NonZeroExitCode",
        "message": f"command terminated with non-zero exit code {code}",
        "details": {"causes": [{"reason": "ExitCode", "message": str(code)}]},
    }
