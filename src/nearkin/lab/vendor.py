"""The third-party files that the site needs, picked out of the downloads."""

import io
import json
import zipfile
from collections.abc import Iterable
from importlib.metadata import files
from pathlib import Path

# Some web hosts do not know that .mjs is JavaScript, and browsers then refuse it.
_PYODIDE = {
    "pyodide.mjs": "pyodide.js",
    "pyodide.asm.mjs": "pyodide.asm.js",
    "pyodide.asm.wasm": "pyodide.asm.wasm",
    "pyodide-lock.json": "pyodide-lock.json",
    "python_stdlib.zip": "python_stdlib.zip",
}
_FONTS = {"fraunces": "soft", "nunito": "wght", "jetbrains-mono": "wght"}
_NOT_FOR_THE_PAGE = ("pyodide", "ws", "@types/", "@fontsource")
_NUMPY_EXTRAS = ("/tests/", "/f2py/", "/include/", "/_examples/", "/testing/")


def zipped(members: Iterable[tuple[str, bytes]]) -> bytes:
    """A zip file whose bytes depend on its members alone."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members:
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _packages(downloads: Path) -> dict[str, dict[str, str]]:
    entries = json.loads((downloads / "package-lock.json").read_bytes())["packages"]
    return {path.removeprefix("node_modules/"): entry for path, entry in entries.items() if path}


def editor_modules(downloads: Path) -> dict[str, str]:
    """For each of the editor's packages, its address in the site."""
    names = (name for name in _packages(downloads) if not name.startswith(_NOT_FOR_THE_PAGE))
    return {name: f"vendor/editor/{name.lstrip('@').replace('/', '-')}.js" for name in names}


def vendor_files(downloads: Path) -> dict[str, bytes]:
    modules = downloads / "node_modules"
    paths = {f"vendor/pyodide/{new}": modules / "pyodide" / old for old, new in _PYODIDE.items()}
    for font, axis in _FONTS.items():
        file = f"@fontsource-variable/{font}/files/{font}-latin-{axis}-normal.woff2"
        paths[f"vendor/fonts/{font}.woff2"] = modules / file
    for name, address in editor_modules(downloads).items():
        package = json.loads((modules / name / "package.json").read_bytes())
        paths[address] = modules / name / (package.get("module") or package["exports"]["import"])
    return {address: _quickest(downloads, path).read_bytes() for address, path in paths.items()} | {
        "vendor/numpy.zip": _slim_numpy(downloads),
        "vendor/licences.txt": _licences(downloads).encode(),
    }


def _quickest(downloads: Path, path: Path) -> Path:
    """The copy of a file that `pins/compile.mjs` made, if there is one."""
    compiled = downloads / "compiled" / path.name
    return compiled if compiled.exists() else path


def _slim_numpy(downloads: Path) -> bytes:
    """NumPy without its tests, headers and stubs, which are half of the wheel."""
    with zipfile.ZipFile(_quickest(downloads, next(downloads.glob("numpy-*.whl")))) as wheel:
        return zipped(
            (name, wheel.read(name))
            for name in wheel.namelist()
            if not name.endswith(("/", ".pyi", ".a")) and not any(p in name for p in _NUMPY_EXTRAS)
        )


def _licences(downloads: Path) -> str:
    sections = [
        "Pyodide's source is at github.com/pyodide/pyodide. It includes CPython (PSF licence).\n"
        "NumPy's licences are inside numpy.zip. nearkin.zip holds nearkin and this library:",
        "== charset-normalizer",
        *(
            file.read_text("utf-8")
            for file in files("charset-normalizer") or ()
            if "LICENSE" in file.name
        ),
    ]
    for name, entry in _packages(downloads).items():
        if not name.startswith(("ws", "@types/")):
            texts = (downloads / "node_modules" / name).glob("LICENSE*")
            heading = f"== {name} {entry['version']} ({entry['license']})"
            sections.append("\n\n".join([heading, *(text.read_text("utf-8") for text in texts)]))
    return "\n\n".join(sections)
