"""As much of a SPDY/3.1 server as Kubernetes' clients use. No maintained library has one."""

import asyncio
import contextlib
import functools
import struct
import zlib

from gherkube.providers.local.kubelet.server.http import Exchange
from gherkube.providers.local.kubelet.server.streams import Opened, Stream

_CONTROL = 0x8003_0000  # the control bit and the version; the frame's type follows
_SYN_STREAM, _SYN_REPLY, _RST_STREAM, _PING = (_CONTROL | kind for kind in (1, 2, 3, 6))
_FIN = 1

# The dictionary for compressed headers, from section 2.6.10.1 of the specification.
_WORDS = (
    "options,head,post,put,delete,trace,accept,accept-charset,accept-encoding,accept-language,"
    "accept-ranges,age,allow,authorization,cache-control,connection,content-base,"
    "content-encoding,content-language,content-length,content-location,content-md5,content-range,"
    "content-type,date,etag,expect,expires,from,host,if-match,if-modified-since,if-none-match,"
    "if-range,if-unmodified-since,last-modified,location,max-forwards,pragma,proxy-authenticate,"
    "proxy-authorization,range,referer,retry-after,server,te,trailer,transfer-encoding,upgrade,"
    "user-agent,vary,via,warning,www-authenticate,method,get,status,200 OK,version,HTTP/1.1,url,"
    "public,set-cookie,keep-alive,origin"
)
_DICTIONARY = b"".join(len(word).to_bytes(4) + word.encode() for word in _WORDS.split(",")) + (
    b"100101201202205206300302303304305306307402405406407408409410411412413414415416417502504505"
    b"203 Non-Authoritative Information204 No Content301 Moved Permanently400 Bad Request"
    b"401 Unauthorized403 Forbidden404 Not Found500 Internal Server Error501 Not Implemented"
    b"503 Service UnavailableJan Feb Mar Apr May Jun Jul Aug Sept Oct Nov Dec 00:00:00 "
    b"Mon, Tue, Wed, Thu, Fri, Sat, Sun, GMTchunked,text/html,image/png,image/jpg,image/gif,"
    b"application/xml,application/xhtml+xml,text/plain,text/javascript,publicprivatemax-age="
    b"gzip,deflate,sdchcharset=utf-8charset=iso-8859-1,utf-,*,enq=0."
)


class Spdy:
    """Accepts the streams that the client opens."""

    def __init__(self, exchange: Exchange) -> None:
        self.opened = Opened()
        self._exchange = exchange
        self._streams: dict[int, Stream] = {}
        self._inflater, self._deflater = zlib.decompressobj(zdict=_DICTIONARY), zlib.compressobj()

    async def accept(self, protocol: str) -> None:
        headers = [("Upgrade", "SPDY/3.1"), ("X-Stream-Protocol-Version", protocol)]
        await self._exchange.switch(headers)

    async def receive(self) -> None:
        """Return when the client has closed the connection."""
        reader = self._exchange.reader
        with contextlib.suppress(asyncio.IncompleteReadError):
            while True:
                first, flags, length = struct.unpack("!IB3s", await reader.readexactly(8))
                body = await reader.readexactly(int.from_bytes(length))
                if first == _SYN_STREAM:
                    await self._open(int.from_bytes(body[:4]), body[10:])
                elif first == _RST_STREAM:
                    await self._deliver(int.from_bytes(body[:4]), b"", _FIN)
                elif first == _PING:
                    await self._send(_PING, body)
                else:  # no stream has the number that another control frame begins with
                    await self._deliver(first, body, flags)

    async def close(self) -> None:
        pass

    async def _open(self, number: int, compressed: bytes) -> None:
        block, texts = self._inflater.decompress(compressed)[4:], []
        while block:
            end = 4 + int.from_bytes(block[:4])
            texts.append(block[4:end].decode())
            block = block[end:]
        no_headers = self._deflater.compress(bytes(4)) + self._deflater.flush(zlib.Z_SYNC_FLUSH)
        await self._send(_SYN_REPLY, number.to_bytes(4) + no_headers)
        headers = dict(zip(texts[::2], texts[1::2], strict=True))
        self._streams[number] = Stream(headers, functools.partial(self._write, number))
        self.opened.put_nowait(self._streams[number])

    async def _deliver(self, number: int, data: bytes, flags: int) -> None:
        if stream := self._streams.get(number):
            if data:
                await stream.feed(data)
            if flags & _FIN:
                await self._streams.pop(number).feed(b"")

    async def _write(self, number: int, data: bytes) -> None:
        await self._send(number, data, 0 if data else _FIN)

    async def _send(self, first: int, body: bytes, flags: int = 0) -> None:
        await self._exchange.send(struct.pack("!IB3s", first, flags, len(body).to_bytes(3)) + body)
