"""A running `lapse up`."""

import os
import re
import signal
import subprocess
from contextlib import suppress

from harness.programs import LAPSE, assert_no_sanitizer_report
from harness.waiting import PATIENCE_S, wait_for


class LocalGroup:
    def __init__(self, folder, port, *options, program=LAPSE):
        self.port = port
        self._output = folder / f"output-{port}"
        with self._output.open("w") as output:
            self.process = subprocess.Popen(
                [program, "up", "--port", str(port), *options],
                stdout=output,
                stderr=output,
                cwd=folder,
                start_new_session=True,
            )

    def output(self):
        return self._output.read_text()

    def wait_for_output(self, text):
        wait_for(lambda: text in self.output() or self.process.poll() is not None, repr(text))
        assert text in self.output()

    def pids(self):
        return [int(pid) for pid in re.findall(r"pid (\d+)", self.output())]

    def press_ctrl_c(self):
        os.killpg(self.process.pid, signal.SIGINT)

    def exit_status(self):
        status = self.process.wait(PATIENCE_S)
        assert_no_sanitizer_report(self.output())
        return status

    def close(self):
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(PATIENCE_S)
        self.process.kill()
