import re
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs/command-line.md").read_text("utf-8")
TRANSCRIPTS = dict(re.findall(r"(?ms)^```console\n\$ minority-env (.*?)\n(.*?)^```$", PAGE))


def test_every_transcript_is_found():
    assert len(TRANSCRIPTS) == PAGE.count("```console") > 0


@pytest.mark.slow
@pytest.mark.parametrize("line", TRANSCRIPTS)
def test_the_manual_shows_what_the_command_prints(command, line):
    assert command(line).out == TRANSCRIPTS[line]
