"""What keeps `serve` from starting."""

from harness import report, simstage
from provoking import assert_finding, report_without
from scenes import write
from serving import Served


def test_an_address_that_is_no_number(tmp_path):
    result = report("serve", write(tmp_path), "--port=0", "--host=not an address", status=2)
    assert_finding(result, "server/address", "it is no numeric address")


def test_a_twin_that_another_server_holds(tmp_path):
    simstage("init", tmp_path / "twin")
    with Served(tmp_path / "twin") as first:
        result = report("serve", tmp_path / "twin", "--port=0", status=2)
        assert_finding(result, "twin/busy", f"process {first.process.pid}", "twin")


def test_a_machine_without_libmicrohttpd(tmp_path):
    result = report_without("libmicrohttpd.so", tmp_path, "serve", write(tmp_path), "--port=0")
    assert_finding(result, "server/library", "libmicrohttpd cannot be loaded")
