"""All tests share one server and one browser. Each has a profile of its own."""

import shutil
from collections.abc import Callable, Iterator

import pytest
from playwright.sync_api import Browser, expect, sync_playwright
from server import TOKEN, Server
from user import User

PATIENCE = 60_000


@pytest.fixture(scope="session")
def server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Server]:
    server = Server(tmp_path_factory.mktemp("server"))
    server.start()
    yield server
    server.stop()


@pytest.fixture(scope="session")
def browser() -> Iterator[Browser]:
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(server: Server, browser: Browser) -> Iterator[Callable[..., User]]:
    """Opens the page in a new profile. No script may fail, and nothing may be fetched from elsewhere."""
    faults: list[str] = []

    def visit(url: str = "", has_token: bool = True) -> User:
        page = browser.new_page()
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", lambda request: faults.extend([] if server.url in request.url else [request.url]))
        if has_token:
            page.add_init_script(f"sessionStorage.setItem('token', '{TOKEN}')")
        page.goto(url or server.url)
        return User(page)

    yield visit
    for context in browser.contexts:
        context.close()
    assert not faults


@pytest.fixture
def user(visit: Callable[..., User]) -> User:
    return visit()
