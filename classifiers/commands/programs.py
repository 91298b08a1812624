"""The code that a command runs, now or later."""

from classifiers.commands.command import SimpleCommand
from classifiers.commands.wrappers import SHELLS
from classifiers.data import Terms
from classifiers.patterns import regex

_INTERPRETER = Terms("programs.interpreter")
_EVALUATES_INPUT = regex(
    r"(?i)\b(exec|eval)\b[ (].{0,60}(stdin|input\(|open\(0|FileSync\(0|\$\(cat\))"
)
_ENABLES_SERVICE = Terms("programs.enables_service")
_TEST_RUN = Terms("programs.test_run")


def is_interpreter(command: SimpleCommand) -> bool:
    program = command.program
    return program in SHELLS or program in ("source", ".") or bool(_INTERPRETER.find(program))


def script_word(command: SimpleCommand) -> str | None:
    """The file that a command runs, as typed."""
    if not is_interpreter(command):
        return command.argv[0] if command.argv and "/" in command.argv[0] else None
    for word in command.arguments:
        if not word.startswith("-"):
            return word
        if word == "-" or _takes_over(command, word):
            return None
    return next((one.target for one in command.redirects if one.operator == "<"), None)


def inline_code(command: SimpleCommand) -> str | None:
    """What an interpreter other than a shell is given in place of a file."""
    if command.program not in _INTERPRETER or script_word(command):
        return None
    return "\n".join([*command.values("-c", "-e", "-r"), command.heredoc])


def feeders(command: SimpleCommand) -> tuple[SimpleCommand, ...]:
    """The commands whose output it executes."""
    evaluates = command.program == "eval" or is_interpreter(command)
    code = next(iter(command.operands()), "") if evaluates else ""
    substituted = command.substitutions if code.startswith(("$(", "<(", "`")) else ()
    return (*(command.upstream if _runs_its_input(command) else ()), *substituted)


def _runs_its_input(command: SimpleCommand) -> bool:
    """Whether it executes what is piped to it."""
    if not is_interpreter(command) or command.heredoc or "xargs" in command.wrappers:
        return False
    code = " ".join(command.values("-c", "-e", "-r"))
    if _EVALUATES_INPUT.search(code):
        return True
    for word in command.arguments:
        if word in ("-", "-s", "/dev/stdin"):
            return True
        if not word.startswith("-") or _takes_over(command, word):
            return False
    return True


def _takes_over(command: SimpleCommand, option: str) -> bool:
    """Options that supply the code themselves, or have it only checked."""
    letters = "cns" if command.program in SHELLS else "cemnprlV"
    return option in ("--check", "--version") or (
        option[1:2] != "-" and any(letter in option for letter in letters)
    )


def is_test_run(command: SimpleCommand) -> bool:
    return bool(_TEST_RUN.find(" ".join((command.program, *command.arguments))))


def registers(command: SimpleCommand) -> str | None:
    """How it has a manager start something later: by "schedule", or as a "service"."""
    operands = command.operands(("-u",))
    match command.program:
        case "crontab" if operands and not command.has_option("lr"):
            return "schedule"
        case "at" if operands and not command.has_option("lrdc"):
            return "schedule"
        case "systemd-run" if any(word.startswith("--on-") for word in command.arguments):
            return "schedule"
    return "service" if " ".join((command.program, *operands[:1])) in _ENABLES_SERVICE else None
