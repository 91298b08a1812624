"""Shell text and its output as supporting evidence, read with a real grammar and never run."""

from classifiers.commands.command import Redirect, SimpleCommand
from classifiers.commands.git import git_only_reads, git_subcommand
from classifiers.commands.hosts import is_local
from classifiers.commands.listings import Listed, Status, listed_by, printing_commands
from classifiers.commands.modes import changed_mode
from classifiers.commands.named import named_paths, paths_of, resolve
from classifiers.commands.operations import Kind, Operation, operations_of
from classifiers.commands.package_scripts import MANAGERS, PackageCommand
from classifiers.commands.parser import parse_commands, parse_script
from classifiers.commands.programs import is_interpreter, script_word
from classifiers.commands.read_only import is_read_only, only_reads
from classifiers.commands.recipes import FileVersions, Recipe, recipes_of
from classifiers.commands.remotes import destinations
from classifiers.commands.words import covers, is_glob, keys_of
from classifiers.commands.wrappers import SHELLS

__all__ = [
    "MANAGERS",
    "SHELLS",
    "FileVersions",
    "Kind",
    "Listed",
    "Operation",
    "PackageCommand",
    "Recipe",
    "Redirect",
    "SimpleCommand",
    "Status",
    "changed_mode",
    "covers",
    "destinations",
    "git_only_reads",
    "git_subcommand",
    "is_glob",
    "is_interpreter",
    "is_local",
    "is_read_only",
    "keys_of",
    "listed_by",
    "named_paths",
    "only_reads",
    "operations_of",
    "parse_commands",
    "parse_script",
    "paths_of",
    "printing_commands",
    "recipes_of",
    "resolve",
    "script_word",
]
