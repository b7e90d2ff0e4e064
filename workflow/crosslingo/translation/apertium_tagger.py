"""Wraps `apertium-tagger` in Apertium's pipeline, so that texts do not affect each other.

A word with an ambiguity class that the tagger was not trained on changes how it tags every later
text, even after a null byte. Each text with such a word therefore gets its own tagger process.
"""

import subprocess
import sys


def tag_in_isolation(tagger_command: list[str], texts: list[bytes]) -> list[bytes]:
    def run_tagger(batch: list[bytes], *options: str, stderr: int | None = None) -> list[bytes]:
        stream = b"".join(text + b"\0" for text in batch)
        command = [tagger_command[0], *options, *tagger_command[1:]]
        process = subprocess.run(
            command, input=stream, stdout=subprocess.PIPE, stderr=stderr, check=True
        )
        return process.stdout.split(b"\0")[: len(batch)]

    debug_outputs = run_tagger(texts, "--debug", stderr=subprocess.STDOUT)
    is_stateful = [b"new ambiguity class" in output for output in debug_outputs]
    flagged_texts = list(zip(texts, is_stateful, strict=True))
    batch_outputs = iter(run_tagger([text for text, stateful in flagged_texts if not stateful]))
    return [
        run_tagger([text])[0] if stateful else next(batch_outputs)
        for text, stateful in flagged_texts
    ]


if __name__ == "__main__":
    tagged = tag_in_isolation(sys.argv[1:], sys.stdin.buffer.read().rstrip(b"\0").split(b"\0"))
    sys.stdout.buffer.write(b"".join(text + b"\0" for text in tagged))
