"""The command `dgprobe` of a wheel, and the part of the program's work that needs Python."""

import os
import signal
import sys

from dgprobe.errors import Error
from dgprobe.installation import program


def main() -> int:
    words = sys.argv[1:]
    try:
        path, environment = program()
        if not {"-h", "--help"} & set(words):
            if words == ["check-gpu"]:
                from dgprobe.gpu_check import check_gpu

                return check_gpu()
            if any(word.partition("=")[0] == "--prompt" for word in words):
                return _with_prompts(words)
        # Python ignores this signal, and the program would inherit that.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        os.execve(path, ["dgprobe", *words], environment)
    except Error as error:
        print(f"dgprobe: {error}", file=sys.stderr)
        return error.status
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


def _with_prompts(words: list[str]) -> int:
    import argparse
    import subprocess
    from pathlib import Path

    from dgprobe import models

    parser = argparse.ArgumentParser("dgprobe", add_help=False, allow_abbrev=False)
    parser.add_argument("--model", required=True)
    parser.add_argument("--prompt", action="append")
    parser.add_argument("--store", default=".dgprobe", type=Path)
    ours, others = parser.parse_known_args(words)
    path, environment = program()
    with models.scratch_in(ours.store) as scratch:
        given = models.arguments(ours.model, [], {"prompt": ours.prompt}, scratch)
        with given as (model_words, _):
            command = [str(path), *others, *model_words, f"--store={ours.store}"]
            child = subprocess.Popen(command, env=environment)
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, lambda received, _: child.send_signal(received))
            return child.wait()


if __name__ == "__main__":
    sys.exit(main())
