"""The help of the program and of each command, and the names suggested for a wrong one."""

import re

import pytest

from rig import PROGRAM, ROOT, run


def help_of(*command):
    return run(PROGRAM, *command, "--help").stdout


def commands():
    return re.findall(r"^  ([a-z]+)", help_of().split("\nCommands:\n")[1].split("\n\n")[0], re.M)


def examples_of(command):
    return re.findall(r"^ +ibwatch (.*)", help_of(command).split("\nExamples:\n")[1], re.M)


def test_the_programs_help_lists_the_commands_and_the_settings():
    text = help_of()
    assert "--host.max-age=DURATION  (1s)" in text and "dump [--output FILE]" in text
    assert {"serve", "top", "config"} <= set(commands())
    assert max(map(len, text.splitlines())) <= 80


def test_a_commands_help_is_short_and_explains_each_option():
    for command in commands():
        text = help_of(command)
        usage = text.split("\n\n")[0]
        assert usage.startswith(f"Usage: ibwatch {command}")
        assert len(text.splitlines()) <= 60 and max(map(len, text.splitlines())) <= 80, command
        for option in re.findall(r"\[(--.*?)\]", usage):
            assert f"\n  {option}\n      " in text


@pytest.mark.parametrize("command, operands", [
    ("trace", "FROM TO"), ("ping", "TARGET..."), ("repaired", "TARGET..."), ("verify", "PLAN"),
    ("explain", "[TARGET...]"), ("bandwidth", "[DEVICE [DEVICE]]")])
def test_only_an_optional_operand_is_in_brackets(command, operands):
    assert help_of(command).split("\n\n")[0].endswith(f" {operands}")


def test_a_commands_help_has_its_own_settings_and_exit_codes():
    text = run(PROGRAM, "-h", "check").stdout
    assert text == help_of("check")
    assert "\n  --expect.ports=" in text and "3 for unknown" in text
    assert "--web." not in text and "--output" not in text


def test_each_example_is_valid_and_is_in_the_manual():
    reference = (ROOT / "docs/settings.md").read_text()
    man_page = (ROOT / "deploy/ibwatch.8").read_text().replace("\\-", "-")
    for command in commands():
        examples = examples_of(command)
        assert len(examples) >= 2
        for example in examples:
            words = example.split()
            assert words[0] == command
            assert f"ibwatch {example}\n" in reference and f"ibwatch {example}\n" in man_page
            # --version parses the flags without running the command; config judges their values.
            run(PROGRAM, *words, "--version")
            run(PROGRAM, "config", *[word for word in words if re.match(r"--\w+\.", word)],
                "--config.file=")


def refusal(folder, kind, name):
    (folder / "conf").write_text(f"{name} = 1;" if kind == "setting" else "")
    arguments = {"command": [name], "flag": ["config", name],
                 "alert": ["config", f"--alerts.disable={name}"]}.get(kind, ["config"])
    done = run(PROGRAM, *arguments, f"--config.file={folder}/conf", check=False,
               env={name: "1"} if kind == "variable" else {})
    assert done.returncode == 2 and name in done.stderr
    return done.stderr


@pytest.mark.parametrize("kind, name, nearest", [
    ("command", "tpo", "top"),
    ("command", "topol", "topology"),
    ("command", "CHECK", "check"),
    ("flag", "--jsno", "--json"),
    ("flag", "--log-level", "--log.level"),
    ("flag", "--config", "--config.file"),
    ("flag", "--web.listen", "--web.listen-address"),
    ("flag", "--hots.interval", "--host.interval"),
    ("flag", "--no-host.interval", "--host.interval"),
    ("setting", "max_aeg", "host.max-age"),
    ("variable", "IBWATCH_FABRIC_M_KEY_FIL", "IBWATCH_FABRIC_M_KEY_FILE"),
    ("alert", "InfiniBandLinkDonw", "LinkDown"),
])
def test_a_near_name_is_suggested(folder, kind, name, nearest):
    assert re.search(rf"the nearest is {re.escape(nearest)}(\)|$)", refusal(folder, kind, name))


@pytest.mark.parametrize("kind, name", [
    ("command", "status"), ("command", "ls"), ("command", ""),
    ("flag", "--dry-run"), ("flag", "--verbose"), ("flag", "--no-color"), ("flag", "-v"),
    ("flag", "--collector.gpu"), ("flag", "--alerts.email"), ("flag", "--host."),
    ("setting", "colour"), ("variable", "IBWATCH_DEBUG"), ("variable", "IBWATCH_"),
    ("alert", "DiskFull"),
])
def test_nothing_is_suggested_when_no_name_is_near(folder, kind, name):
    assert "nearest" not in refusal(folder, kind, name)
