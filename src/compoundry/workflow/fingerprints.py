"""Checksums of parameters and of code, so that a step is rerun exactly when one of them has changed."""

import ast
import hashlib
import json
import sys
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from compoundry.io.checksums import compute_file_checksum

_PACKAGE_DIRECTORY = Path(__file__).parents[1]
_PACKAGE = _PACKAGE_DIRECTORY.name
#: Import name -> distribution name, where they differ.
_DISTRIBUTIONS = {"sklearn": "scikit-learn", "yaml": "pyyaml", "python_calamine": "python-calamine"}
#: Other files in the package, such as an editor's backups, are never read.
_RESOURCE_SUFFIXES = {".css", ".html", ".json", ".npz", ".R", ".tsv", ".txt", ".yaml"}
_DIGEST_LENGTH = 16


def compute_digest(value: Any) -> str:
    """Return a short checksum of the JSON-serialisable `value`."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:_DIGEST_LENGTH]


def get_package_version(name: str) -> str:
    """Return the version of the installed package `name`, or an empty string."""
    try:
        return version(_DISTRIBUTIONS.get(name, name))
    except (PackageNotFoundError, ValueError):
        return ""


def _find_source(module: str) -> Path | None:
    package, *parts = module.split(".")
    if package != _PACKAGE:
        return None
    path = _PACKAGE_DIRECTORY.joinpath(*parts)
    return next((file for file in (path / "__init__.py", path.with_suffix(".py")) if file.is_file()), None)


def _is_docstring(statement: ast.AST) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _compute_resource_checksums(directory: Path) -> dict[str, str]:
    """Return the checksums of the data files in `directory` and in its subdirectories that are no packages."""
    files = list(directory.iterdir())
    for subdirectory in directory.iterdir():
        if subdirectory.is_dir() and not (subdirectory / "__init__.py").exists():
            files += subdirectory.rglob("*")
    return {
        file.relative_to(directory).as_posix(): compute_file_checksum(file)
        for file in files
        if file.suffix in _RESOURCE_SUFFIXES and not file.name.startswith((".", "#"))
    }


@cache
def _analyse_module(module: str) -> tuple[str, set[str]]:
    """Return a checksum of the module's behaviour, and the project modules and libraries that it imports."""
    source = _find_source(module)
    if source is None:
        return get_package_version(module), set()
    text = source.read_text(encoding="utf-8")
    tree = ast.parse(text)
    imported_names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imported_names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module:
            imported_names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [statement for statement in node.body if not _is_docstring(statement)]
    project_modules = {name for name in imported_names if name != _PACKAGE and _find_source(name)}
    libraries = {name.split(".")[0] for name in imported_names} - sys.stdlib_module_names - {_PACKAGE}
    # A module that uses its own path reads the templates or weights next to it.
    resources = _compute_resource_checksums(source.parent) if "__file__" in text else {}
    return compute_digest([ast.dump(tree), resources]), project_modules | libraries


@cache
def compute_code_checksum(module: str) -> str:
    """Return a checksum of `module`, of all project code that it imports, and of their libraries' versions.

    Comments, docstrings and formatting do not affect it.
    """
    checksums: dict[str, str] = {}
    pending_modules = {module}
    while pending_modules:
        name = pending_modules.pop()
        checksums[name], imported_modules = _analyse_module(name)
        pending_modules |= imported_modules - checksums.keys()
    return compute_digest(checksums)
