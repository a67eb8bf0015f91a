"""Builds the sdist, and a wheel that needs only the system's C and C++ libraries, in build/dist.

scikit-build-core builds what `pip install` would, but with LLVM inside its plug-in. auditwheel adds
the system libraries that it loads. Last come the licences of everything in it that is not ours.
"""

import importlib.metadata
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DIST = ROOT / "build" / "dist"
# auditwheel refuses a wheel that needs more than the floor that docs/installing.md states.
PLATFORM = "manylinux_2_35_x86_64"

# What is compiled in, and so is not on auditwheel's list.
PYTHON_PACKAGES = ["nanobind", "pyarrow"]
DEBIAN_PACKAGES = [
    "libcli11-dev",
    "libfast-float-dev",
    "llvm-19-dev",
    "tzdata",
]
DEBIAN_PACKAGES += ["libbsd-dev", "libedit-dev", "libmd-dev", "libncurses-dev"]


def cached_settings() -> list[str]:
    """Makes a build by pip compile just as `make build` does, so that ccache has every file."""
    packages = next(ROOT.glob(".venv/lib/python3*/site-packages")).relative_to(ROOT)
    return [
        "cmake.args=--preset=release",
        f"cmake.define.SWATHE_PYARROW_HEADERS={packages}/pyarrow/include",
        f"cmake.define.nanobind_DIR={ROOT / packages}/nanobind/cmake",
    ]


def run(module: str, *arguments: object) -> None:
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])  # For patchelf.
    command = [sys.executable, "-m", module, *map(str, arguments)]
    subprocess.run(command, check=True, cwd=ROOT, env=os.environ | {"PATH": path})


def cuda_licence() -> Path:
    """From NVIDIA's installer, or from its Python packages."""
    # The nvcc on the path may be a script that lies outside the toolkit, so it is asked.
    nvcc = shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc"
    steps = subprocess.check_output(
        [nvcc, "--dryrun", "any.cu"], stderr=subprocess.STDOUT, text=True
    )
    toolkit = Path(re.findall(r"^#\$ TOP=(.*)", steps, re.MULTILINE)[0]).resolve()
    found = [*toolkit.glob("EULA.txt"), *toolkit.glob("*/nvidia_cuda_runtime-*/**/License.txt")]
    if not found:
        sys.exit(f"The wheel holds parts of CUDA, whose licence is not in {toolkit}.")
    return found[0]


def licences(wheel: Path) -> dict[str, Path]:
    """The files for an unpacked wheel, by the names that they get in it."""
    bill = json.loads(next(wheel.glob("*.dist-info/sboms/auditwheel.cdx.json")).read_text())
    added = [part["name"] for part in bill["components"] if part["name"] != "swathe"]
    files = {name: Path("/usr/share/doc", name, "copyright") for name in DEBIAN_PACKAGES + added}
    # Debian's copyright files refer to these.
    files |= {f"common/{file.name}": file for file in Path("/usr/share/common-licenses").iterdir()}
    for name in PYTHON_PACKAGES:
        for file in importlib.metadata.files(name) or []:
            if "licenses" in file.parts:
                files[f"{name}/{file.name}"] = Path(file.locate())
    if any(wheel.rglob("libswathe_cuda.so")):
        files["cuda"] = cuda_licence()
    return files


def main() -> None:
    shutil.rmtree(DIST, ignore_errors=True)
    settings = [*cached_settings(), "cmake.define.SWATHE_STATIC_LLVM=ON"]
    with tempfile.TemporaryDirectory() as folder:
        built, repaired, unpacked = (Path(folder, name) for name in "123")
        run("build", "--no-isolation", "--sdist", "-o", DIST)
        run("build", "--no-isolation", "--wheel", "-o", built, *(f"-C{each}" for each in settings))
        # The driver's library must be the one that belongs to the user's driver.
        options = ["--plat", PLATFORM, "--only-plat", "--exclude", "libcuda.so.1", "-z", 0]
        run("auditwheel", "repair", *options, "-w", repaired, *built.iterdir())
        run("wheel", "unpack", "-d", unpacked, *repaired.iterdir())

        (wheel,) = unpacked.iterdir()
        third_party = next(wheel.glob("*.dist-info")) / "licenses" / "third-party"
        for name, file in licences(wheel).items():
            (third_party / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, third_party / name)
        run("wheel", "pack", "-d", DIST, wheel)


if __name__ == "__main__":
    main()
