"""Opens build/demo.html from disk in headless Chromium."""

import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest
from playwright.sync_api import Browser, Page, sync_playwright

BUILD = Path(__file__).resolve().parents[2] / "build"


@pytest.fixture(scope="session")
def build_directory() -> Path:
    return BUILD


@pytest.fixture(scope="session")
def browser() -> Iterator[Browser]:
    program = shutil.which(os.environ.get("BARY_BROWSER", "chromium"))
    if not program or not (BUILD / "demo.html").exists():
        pytest.fail("these tests need the page and a browser: run make test-demo")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def open_demo(browser: Browser) -> Iterator[Callable[..., Page]]:
    """Opens the page with a URL fragment. It must log and fetch nothing."""
    problems: list[str] = []
    url = (BUILD / "demo.html").as_uri()

    def open_page(fragment: str = "", **options: Any) -> Page:
        page = browser.new_page(**{"viewport": {"width": 1280, "height": 900}} | options)
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on(
            "request", lambda request: None if request.url == url else problems.append(request.url)
        )
        page.goto(url + fragment)
        page.wait_for_selector("#frame-time b", state="attached")
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert problems == []
