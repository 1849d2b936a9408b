"""Logs the files that a Python program uses, so that a batch knows when to run its job again.

A batch puts this on PYTHONPATH as sitecustomize. The records are those of src/base/reads.h.
"""

import functools
import importlib.machinery
import importlib.util
import os
import stat
import sys

LOG = os.environ.get("SIMSTAGE_READS", "")
STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
ASKING_THE_KIND = {"exists", "isfile", "isdir", "is_file", "is_dir"}
plain_stat = os.stat
plain_variable = type(os.environ).__getitem__
noted = set()


def stamp(path):
    try:
        facts = plain_stat(path)
    except (OSError, ValueError):
        return "-"
    kind = {stat.S_IFREG: "f", stat.S_IFDIR: "d"}.get(stat.S_IFMT(facts.st_mode), "o")
    times = [f"{ns // 10**9}.{ns % 10**9:09}" for ns in (facts.st_mtime_ns, facts.st_ctime_ns)]
    return f"{kind} {facts.st_ino} {facts.st_size} {' '.join(times)}"


def is_standard(path):
    """The standard library is not logged, since a job depends on the interpreter as a whole."""
    is_within = path.startswith(STANDARD_LIBRARY) and "-packages" not in path
    return is_within or path.startswith("<frozen")


def note(kind, path):
    if not isinstance(path, (str, bytes, os.PathLike)):
        return
    path = os.path.abspath(os.fsdecode(path))
    if is_standard(path) or path == LOG or "\0" in path or (kind, path) in noted:
        return
    noted.add((kind, path))
    try:
        log = os.open(LOG, os.O_WRONLY | os.O_APPEND)
    except OSError:
        return
    os.write(log, os.fsencode(f"{kind}{stamp(path)}\t{path}\0"))
    os.close(log)


def is_by_importer():
    """The importer lists and probes more than a result depends on; ImportLog notes what matters."""
    caller = sys._getframe(1).f_back
    return caller is not None and caller.f_code.co_filename.startswith("<frozen importlib")


def on_audit_event(event, arguments):
    if event == "open" and not is_by_importer():
        path, _, flags = arguments
        is_read = flags & os.O_ACCMODE == os.O_RDONLY and not flags & os.O_CREAT
        note("C" if is_read else "W", path)
    elif event in ("os.listdir", "os.scandir") and not is_by_importer():
        note("L", arguments[0] or ".")
    elif event == "os.rename":
        note("W", arguments[1])
    elif event in ("os.mkdir", "os.remove"):
        note("W", arguments[0])
    elif event == "ctypes.dlopen" and os.sep in str(arguments[0]):
        note("C", arguments[0])


@functools.wraps(plain_stat)
def noting_stat(path, **options):
    """Replaces os.stat, which os.path.exists and its like call, and which has no audit event."""
    if options.get("dir_fd") is None:
        caller = sys._getframe(1)
        callers = {frame.f_code.co_name for frame in (caller, caller.f_back) if frame}
        is_measured = stamp(path).startswith("f") and not callers & ASKING_THE_KIND
        note("C" if is_measured else "K", path)
    return plain_stat(path, **options)


def noting_variable(environment, name):
    """Replaces the look-up behind os.environ[name], os.getenv and their like."""
    caller = sys._getframe(1)
    while caller.f_back and caller.f_globals.get("__name__") in ("os", "collections.abc"):
        caller = caller.f_back
    if not is_standard(caller.f_code.co_filename):
        note("E", "/" + os.fsdecode(name))
    return plain_variable(environment, name)


class ImportLog:
    """Notes the file of each module, and each earlier place where a new file would shadow it."""

    @staticmethod
    def find_spec(name, path=None, _target=None):
        stem = name.rpartition(".")[2]
        if name in sys.builtin_module_names:
            return None
        for folder in sys.path if path is None else path:
            spec = importlib.machinery.PathFinder.find_spec(name, [folder])
            if spec and spec.has_location:
                note("C", spec.origin)
                break
            note("K", os.path.join(folder, stem + ".py"))
            note("K", os.path.join(folder, stem, "__init__.py"))
        return None


def run_hidden_sitecustomize():
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize")
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


def start():
    own_folder = os.path.dirname(__file__)
    sys.path[:] = [folder for folder in sys.path if folder != own_folder]
    run_hidden_sitecustomize()

    # What is installed stays where it is when a project moves.
    note("P", sys.executable)
    for folder in sys.path:
        note("A", folder)

    sys.meta_path.insert(0, ImportLog)
    sys.addaudithook(on_audit_event)
    os.stat = noting_stat
    type(os.environ).__getitem__ = noting_variable  # type: ignore[assignment, method-assign]
    for abilities in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
        abilities.add(noting_stat)


start()
