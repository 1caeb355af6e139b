"""Serving an exported lab as a school's web host would, and working its pages."""

import shutil
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

SUB_PATH = "year-9/knn lab"
LAPTOP = {"width": 1366, "height": 768}
TABLET = {"width": 820, "height": 1180}
PHONE = {"width": 360, "height": 640}


def chromium():
    return shutil.which("chromium") or shutil.which("chromium-browser")


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


class _Host(ThreadingHTTPServer):
    request_queue_size = 64

    def handle_error(self, *arguments):
        """A page that closes drops its downloads. Any real failure shows in the browser."""


@contextmanager
def hosted(root):
    """Serve a folder, and yield the address of the lab under SUB_PATH."""
    with _Host(("127.0.0.1", 0), partial(_Quiet, directory=root)) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{SUB_PATH.replace(' ', '%20')}/"
        server.shutdown()


class Lab:
    """One tab. `complaints` collects console errors, and requests that leave the lab's folder."""

    def __init__(self, browser, address, start="", **options):
        self.complaints = []
        self.address = address
        options = {"viewport": LAPTOP, "reduced_motion": "reduce", **options}
        self.context = browser.new_context(**options)
        self.context.set_default_timeout(60_000)
        self.context.on("request", self._requested)
        self.context.on("console", self._logged)
        self.context.on("weberror", lambda problem: self.complaints.append(problem.error.stack))
        self.page = self.context.new_page()
        self.page.goto(address + start, wait_until="commit")

    def _requested(self, request):
        if not request.url.startswith((self.address, "blob:")):
            self.complaints.append(f"request for {request.url}")

    def _logged(self, message):
        if message.type == "error":
            self.complaints.append(message.text)

    def __getitem__(self, selector):
        """Something on the page that is showing."""
        return self.page.locator(f".page:not([hidden]) {selector}")

    def go(self, place):
        self.page.wait_for_load_state()
        self.page.evaluate(
            """place => location.hash === place || new Promise(resolve => {
                addEventListener("hashchange", () => resolve(), {once: true});
                location.hash = place;
            })""",
            f"#{place}",
        )

    def write(self, program):
        self[".cm-content"].click()
        self.page.keyboard.press("ControlOrMeta+a")
        self.page.keyboard.insert_text(program)

    def run(self, program=None):
        """Press Run, and return what was printed."""
        self.page.wait_for_load_state()
        if program is not None:
            self.write(program)
        self[".run"].click()
        self['.editor[aria-busy="false"]'].wait_for()
        return self[".output pre"].text_content()

    def settled(self):
        """Wait until the playground has drawn its finest regions."""
        self.page.wait_for_function("() => document.querySelector('[data-drawn=fine]')")

    def downloaded(self, selector):
        with self.page.expect_download() as download:
            self[selector].click()
        return download.value.path().read_text()

    def drag(self, selector, right, down):
        self[selector].hover(force=True)
        box = self[selector].bounding_box()
        self.page.mouse.down()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        self.page.mouse.move(x + right, y + down, steps=3)
        self.page.mouse.up()
