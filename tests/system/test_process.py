"""What a node inherits from whoever starts it, and the signals that must not end it."""

import os
import resource
import signal

import pytest

from harness import LAPSE_SERVER


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGPIPE], ids=lambda number: number.name)
def test_a_signal_that_is_no_order_to_stop_is_ignored(node, number):
    node.process.send_signal(number)
    assert node.call("PING") == "PONG"


def test_a_log_at_the_limit_of_file_size_does_not_end_the_node(node):
    size = node.log_file.stat().st_size
    before = resource.prlimit(node.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
    assert node.call("EVAL_RO", "redis.log(redis.LOG_WARNING, 'lost') return 1", 0) == 1
    resource.prlimit(node.process.pid, resource.RLIMIT_FSIZE, before)


def test_no_file_takes_the_place_of_a_closed_standard_stream(node):
    node.stop()
    node.command = ["sh", "-c", 'exec "$0" "$@" <&- >&-', LAPSE_SERVER]
    node.start(logfile=node.log_file)
    assert [os.path.realpath(f"/proc/{node.process.pid}/fd/{stream}") for stream in (0, 1)] == [
        os.devnull
    ] * 2
