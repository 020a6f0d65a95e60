"""Where the tests have dgprobe run its networks. The references stay on the CPU."""

import os

DEVICE = os.environ.get("DGPROBE_TEST_DEVICE", "cpu")
