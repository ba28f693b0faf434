"""Builds the wheel for pip, as PEP 517 describes. It needs no Python package.

The wheel holds the Python package, the C library, the command, and every library that those two
need beyond the C and C++ runtimes. They are compiled in build/ by tools/build, unless the variable
PLUMBLINE_BUILD names a finished build to take them from.
"""

import base64
import hashlib
import os
import re
import shlex
import shutil
import subprocess
import sysconfig
import tempfile
import tomllib
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parent.parent
RUNTIME = re.compile(r"ld-|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so")


def finished_build() -> Path:
    if "PLUMBLINE_BUILD" in os.environ:
        return Path(os.environ["PLUMBLINE_BUILD"]).resolve()
    subprocess.run([CHECKOUT / "tools/install-packages", "patchelf", "python3-dev"], check=True)
    subprocess.run([CHECKOUT / "tools/build", "plumbline_c", "plumbline_cli"], check=True)
    return CHECKOUT / "build"


def bundle(programs: list[Path], into: Path) -> None:
    """Copies programs with their libraries, which are renamed so that they cannot be mistaken for
    those that other modules load into the same process."""
    listed = subprocess.check_output(["ldd", *programs], text=True)
    needed = {
        name: Path(path)
        for name, path in re.findall(r"(\S+) => (/.*) \(0x", listed)
        if not RUNTIME.match(name)
    }
    renamed = {name: name.replace("lib", "libplumbline-", 1) for name in needed}
    copies = {program.name: program for program in programs}
    copies |= {renamed[name]: path for name, path in needed.items()}
    into.mkdir()
    for name, path in copies.items():
        copy = shutil.copy(path, into / name)
        # Changes are made one kind at a time, since patchelf 0.14 spoils a file otherwise.
        changes = [["--set-rpath", "$ORIGIN"]]
        changes += [[word for pair in renamed.items() for word in ("--replace-needed", *pair)]]
        changes += [["--set-soname", name]] if path not in programs else []
        for change in changes:
            subprocess.run(["patchelf", *change, copy], check=True)


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    version = re.findall(r"VERSION (\S+) DESC", (CHECKOUT / "CMakeLists.txt").read_text())[0]
    tag = "cp311-abi3-" + re.sub(r"\W", "_", sysconfig.get_platform())
    stem = f"{project['name']}-{version}"
    build = finished_build()

    files = {
        f"plumbline/{path.name}": path.read_bytes()
        for path in sorted((HERE / "plumbline").iterdir())
        if path.suffix in (".py", ".pyi", ".typed")
    }
    with tempfile.TemporaryDirectory() as scratch:
        module, headers = Path(scratch, "_columns.abi3.so"), sysconfig.get_path("include")
        compiler = shlex.split(os.environ.get("CXX", "c++"))
        flags = ["-std=c++20", "-O3", "-Wall", "-shared", "-fPIC", "-fno-plt", "-isystem", headers]
        subprocess.run([*compiler, *flags, HERE / "columns.cpp", "-o", module], check=True)
        files[f"plumbline/{module.name}"] = module.read_bytes()
        libraries = Path(scratch, "lib")
        bundle([build / "libplumbline_c.so", build / "plumbline"], libraries)
        files |= {f"plumbline/lib/{p.name}": p.read_bytes() for p in sorted(libraries.iterdir())}
    files[f"{stem}.data/scripts/plumbline"] = b"#!python\n" + (HERE / "command.py").read_bytes()
    files[f"{stem}.dist-info/METADATA"] = (
        f"Metadata-Version: 2.1\nName: {project['name']}\nVersion: {version}\n"
        f"Summary: {project['description']}\nRequires-Python: {project['requires-python']}\n"
    ).encode()
    files[f"{stem}.dist-info/WHEEL"] = (
        f"Wheel-Version: 1.0\nGenerator: plumbline\nRoot-Is-Purelib: false\nTag: {tag}\n"
    ).encode()
    record = ""
    for name, content in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
        record += f"{name},sha256={digest},{len(content)}\n"
    files[f"{stem}.dist-info/RECORD"] = f"{record}{stem}.dist-info/RECORD,,\n".encode()

    wheel = Path(wheel_directory, f"{stem}-{tag}.whl")
    wheel.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if name.endswith("/plumbline") else 0o100644) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return wheel.name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    raise NotImplementedError("Plumbline has no source distribution; install it from its checkout")
