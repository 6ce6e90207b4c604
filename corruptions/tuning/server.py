"""Serving the tuner's page, to this machine alone."""

import os
import secrets
import socket
import webbrowser
from collections.abc import Callable
from contextlib import suppress

import uvicorn
from fastapi import FastAPI
from nicegui import app as page_app
from nicegui import ui
from starlette.datastructures import URL, Headers, MutableHeaders
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from corruptions.core.errors import InputError
from corruptions.tuning.harm import Judge
from corruptions.tuning.page import Looking, Page
from corruptions.tuning.session import Session

_LOOPBACK = "127.0.0.1"
# The browser fetches nothing from elsewhere, and no other site can frame the page. Vue compiles in the page.
_POLICY = "default-src 'self' data: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'none'"


class _OwnOriginOnly:
    """Browsers let any site open a WebSocket to any other, and only say in `Origin` which site asks."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = _POLICY
            await send(message)

        origin = Headers(raw=scope.get("headers", [])).get("origin")
        if origin is None or origin == f"http://{URL(scope=scope).netloc}":
            await self.app(scope, receive, send_with_policy)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await PlainTextResponse("Only the tuner's own page may ask this.", 403)(scope, receive, send)


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((_LOOPBACK, port))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise InputError(f"Port {port} cannot be used ({reason}); give another --port") from error


def serve(
    listener: socket.socket,
    session: Session,
    judge: Judge | None,
    command: Callable[[], str],
    *,
    browser: bool,
    ready: Callable[[str], None],
) -> None:
    """Show a session until Ctrl-C. `command` tells how to make its frames, and `ready` is told the address.

    The address holds a secret, since other people's accounts on this machine can reach loopback too.
    """
    secret = secrets.token_urlsafe(12)
    address = f"http://{_LOOPBACK}:{listener.getsockname()[1]}/{secret}/"
    latest: list[Page] = []
    looking = Looking()

    @ui.page("/", response_timeout=60)
    def page() -> None:
        while latest:  # An older tab would show one thing and save another.
            latest.pop().retire()
        latest.append(Page(session, judge, command, looking))

    def started() -> None:
        ready(address)
        if browser:
            webbrowser.open(address)

    app = FastAPI(openapi_url=None, telemetry={"auto_configure": False})
    app.add_middleware(_OwnOriginOnly)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=[_LOOPBACK, "localhost"])
    page_app.on_startup(started)
    ui.run_with(
        app,
        mount_path=f"/{secret}",
        title="corruptions tune",
        dark=True,
        tailwind=False,
        reconnect_timeout=30,
        message_history_length=0,
        gzip_middleware_factory=None,
        show_welcome_message=False,
    )
    # Compressing pictures again would take longer than making them.
    config = uvicorn.Config(
        app, log_level="warning", ws_per_message_deflate=False, timeout_graceful_shutdown=2
    )
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
