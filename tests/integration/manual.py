"""Reads the manual: its pages, their fenced blocks, and the cubit commands that they name."""

import functools
import re
import subprocess
import textwrap
from dataclasses import dataclass

from harness import BUILD, ROOT

PAGES = sorted(
    str(path.relative_to(ROOT))
    for pattern in ("*.md", "docs/*.md", "examples/*.md", "bench/*.md")
    for path in ROOT.glob(pattern)
)
FENCE = re.compile(r"^ *```([^\n]*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
GLOBAL_OPTIONS = {"--home", "--project", "--memory", "--format"}


@dataclass
class Block:
    place: str
    language: str
    marks: dict  # The fence's words after the language, such as needs=docker.
    text: str


def blocks(page):
    text = (ROOT / page).read_text()
    for found in FENCE.finditer(text):
        language, *marks = found[1].split() or [""]
        line = text.count("\n", 0, found.start()) + 1
        yield Block(
            f"{page}:{line}", language, dict(mark.split("=") for mark in marks), textwrap.dedent(found[2])
        )


def prose(page):
    return FENCE.sub("", (ROOT / page).read_text())


def code_spans(page):
    return [span.replace("\\|", "|") for span in re.findall(r"`([^`]+)`", prose(page))]


def links(page):
    """Those within the repository, as (path, anchor)."""
    for target in re.findall(r"\]\(([^):]+)\)", prose(page)):
        path, _, anchor = target.partition("#")
        yield ((ROOT / page).parent / path).resolve() if path else ROOT / page, anchor


def anchors(path):
    headings = re.findall(r"^#+ (.*)", prose(path), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@functools.cache
def completions(*words):
    listed = subprocess.check_output([BUILD / "cubit", "--complete", *words], text=True)
    return {line.partition(":")[0] for line in listed.splitlines()}


def subcommands(command):
    return {word for word in completions(*command, "") if not word.startswith("-")}


def options(command):
    return completions(*command, "--")


def all_commands(parent=()):
    for word in sorted(subcommands(parent)):
        yield from list(all_commands((*parent, word))) or [(*parent, word)]


def command_lines(text):
    """What follows each `cubit` that is run in a text, without its quoted arguments."""
    plain = re.sub(r"\"[^\"\n]*\"|'[^'\n]*'", "TEXT", text)
    start = r"(?:^|[$&|;(] ?|^ExecStart=|^sudo -u \w+ |^\w+=\S+ )(?:[\w/]*/)?cubit (?!\()"
    return [re.split(r" [|&<>#]|[;)]", rest)[0] for rest in re.findall(start + "(.*)", plain, re.MULTILINE)]


def commands_in(line):
    """What a line such as `job pause|resume ID [--force]` stands for. Fails on what cubit lacks."""
    words = [word.strip("[],") for word in line.split()]
    commands = [()]
    for before, word in zip(["", *words], words, strict=False):
        if before not in GLOBAL_OPTIONS and re.fullmatch(r"[a-z][a-z|-]*", word) and subcommands(commands[0]):
            assert set(word.split("|")) <= subcommands(commands[0]), f"No such command: cubit {line}"
            commands = [(*commands[0], choice) for choice in word.split("|")]
    for option in (word.partition("=")[0] for word in words if word.startswith("--")):
        assert any(option in options(command) for command in commands), f"No {option} in: cubit {line}"
    return commands
