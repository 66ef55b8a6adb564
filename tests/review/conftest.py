import pytest
from review_driver import CHROMIUM, ReviewDriver, launch_chromium


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("the pages' tests need chromium on the PATH")
    with launch_chromium() as browser:
        yield browser


@pytest.fixture
def tab(browser):
    """A tab whose page must log nothing, violate no policy and request no other resource."""
    context = browser.new_context()
    page, errors = context.new_page(), []
    page.on("pageerror", errors.append)
    page.on("console", errors.append)
    page.on("request", lambda request: request.is_navigation_request() or errors.append(request))
    page.on("request", lambda request: request.url.startswith("file:") or errors.append(request))
    yield page
    context.close()
    assert not errors


@pytest.fixture
def open_review(tab, tmp_path):
    return lambda annotations: ReviewDriver(tab, tmp_path, annotations)
