"""The child process of one Python program. It talks JSON, a line at a time, on descriptor 3."""

# ruff: noqa: E402
import sys

# The folder that simstage was started in must not supply the modules below.
sys.path[:] = [entry for entry in sys.path if entry]

import contextlib
import importlib.machinery
import io
import json
import math
import os
import traceback
import zipimport


def fault(error, name):
    """The reply for an exception, placed at its last line in the program's own source."""
    if isinstance(error, SyntaxError) and error.filename == name:
        return {"error": error.msg, "line": error.lineno or 1, "column": error.offset or 1}
    lines = [at.lineno for at in traceback.extract_tb(error.__traceback__) if at.filename == name]
    return {"error": f"{type(error).__name__}: {error}", "line": lines[-1] if lines else 0}


def numbers(outputs, declared):
    for key, value in outputs.items():
        if declared is not None and key not in declared:
            raise KeyError(f"the prim declares no outputs:{key}")
        if isinstance(value, (str, bytes)) or not math.isfinite(value):
            raise ValueError(f"outputs[{key!r}] is {value!r}, not a finite number")
    return {key: float(value) for key, value in outputs.items()}


class PackedFolders:
    """Finds a package with no __init__.py in a .usdz, which lists files and no folders."""

    def __init__(self):
        # Importing it takes time, which other programs are spared.
        self.open_package = importlib.import_module("zipfile").ZipFile

    def find_spec(self, name, path=None, _target=None):
        stem = name.rpartition(".")[2]
        for entry in sys.path if path is None else path:
            importer = sys.path_importer_cache.get(entry)
            if not isinstance(importer, zipimport.zipimporter):
                continue
            with self.open_package(importer.archive) as package:
                if any(it.startswith(f"{importer.prefix}{stem}/") for it in package.namelist()):
                    spec = importlib.machinery.ModuleSpec(name, None, is_package=True)
                    spec.submodule_search_locations = [os.path.join(entry, stem)]
                    return spec
        return None


def main():
    channel = os.fdopen(3, "r", encoding="utf-8")
    replies = os.fdopen(os.dup(3), "w", encoding="utf-8", errors="replace")
    code, name = None, ""

    def note_import(event, _arguments):
        """An empty line tells simstage that the time went into importing, which happens once."""
        if event == "import" and os.getpid() == own_process:
            os.write(3, b"\n")

    own_process = os.getpid()
    sys.addaudithook(note_import)
    for line in channel:
        request = json.loads(line)
        reply = {}
        printed = io.StringIO()
        try:
            if "source" in request:
                name = request["name"]
                code = compile(request["source"], name, "exec")
                sys.path[:0] = request["folders"]
                if any(".usdz" in it.lower() for it in request["folders"]):
                    sys.meta_path.append(PackedFolders())
            elif code:
                scope = {"__name__": "__main__", "__file__": name, **request}
                scope["inputs"] = {
                    k: math.nan if v is None else v for k, v in request["inputs"].items()
                }
                declared = set(request["outputs"]) if scope.pop("closed") else None
                with contextlib.redirect_stdout(printed):
                    exec(code, scope)  # noqa: S102
                reply["outputs"] = numbers(scope["outputs"], declared)
        except (Exception, SystemExit) as error:  # noqa: BLE001
            reply = fault(error, name)
        reply["printed"] = printed.getvalue().replace("\0", "")
        replies.write(json.dumps(reply, ensure_ascii=False).replace("\\u0000", "") + "\n")
        replies.flush()


main()
