"""Reading YAML settings, with errors that name the file, the line and the fix."""

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, ValidationError

from compoundry.config import Config
from compoundry.errors import InputError
from compoundry.io.limits import CONFIG_ENTRIES
from compoundry.io.text import open_bytes

ModelT = TypeVar("ModelT", bound=BaseModel)
#: Key path -> the file and line that set it.
LineIndex = dict[tuple[str, ...], tuple[str, int]]
#: Text that is copied from a web page has no-break spaces, which YAML does not take for white space.
_MISPLACED_NO_BREAK_SPACE = re.compile(r"^[ -]*(\w+: *)?\u00a0", re.MULTILINE)


class _SettingsLoader(yaml.SafeLoader):
    """Keeps dates, 010 and 1:30 as text. YAML 1.1 would read the last two as 8 and 90."""


def _construct_integer(loader: _SettingsLoader, node: yaml.ScalarNode) -> int | str:
    return node.value if re.match(r"[-+]?0\d|.*:", node.value) else loader.construct_yaml_int(node)


_SettingsLoader.add_constructor("tag:yaml.org,2002:int", _construct_integer)
_SettingsLoader.add_constructor("tag:yaml.org,2002:timestamp", _SettingsLoader.construct_yaml_str)


def _record_lines(node: yaml.Node, key_path: tuple[str, ...], file: str, lines: LineIndex) -> None:
    if len(lines) > CONFIG_ENTRIES:
        raise InputError(f"has more than {CONFIG_ENTRIES:,} entries. Name corpus files by a glob.", file)
    children = []
    if isinstance(node, yaml.MappingNode):
        children = [(str(key.value), key, value) for key, value in node.value]
    elif isinstance(node, yaml.SequenceNode):
        children = [(str(index), value, value) for index, value in enumerate(node.value)]
    for name, start, child in children:
        line = start.start_mark.line + 1
        if (*key_path, name) in lines:
            raise InputError(f"`{name}` is set twice, and one would be ignored. Keep one.", file, line)
        lines[(*key_path, name)] = file, line
        _record_lines(child, (*key_path, name), file, lines)


def _read_config_text(file: str) -> str:
    with open_bytes(file) as stream:
        content = stream.read()
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError("this is not UTF-8 text. Save it as UTF-8.", file, line) from error
    if match := _MISPLACED_NO_BREAK_SPACE.search(text):
        line = text.count("\n", 0, match.start()) + 1
        raise InputError("has a no-break space (U+00A0). Replace each with an ordinary space.", file, line)
    return text


def _parse_config_file(file: str) -> tuple[dict[str, Any], LineIndex]:
    text = _read_config_text(file)
    lines: LineIndex = {}
    try:
        node = yaml.compose(text, _SettingsLoader)
        if not isinstance(node, yaml.MappingNode):
            raise InputError("holds no settings. Write each as `name: value`.", file)
        _record_lines(node, (), file, lines)
        return yaml.load(text, _SettingsLoader), lines
    except (yaml.YAMLError, RecursionError) as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", "unreadable")
        advice = "Indent with spaces, and put values with \\ : * or { in single quotes."
        raise InputError(f"not valid YAML ({problem}). {advice}", file, mark and mark.line + 1) from error


def _merge_settings(base: Any, update: Any) -> Any:
    if not (isinstance(base, Mapping) and isinstance(update, Mapping)):
        return update
    return {**base, **{key: _merge_settings(base.get(key), value) for key, value in update.items()}}


def find_section_type(annotation: Any) -> type[BaseModel] | None:
    """Return the section class inside the type `annotation`, which may be a list, mapping or optional."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(find_section_type, get_args(annotation))), None)


def _describe_unknown_key(key_path: tuple[str, ...], model: type[BaseModel]) -> str:
    section = model
    for part in key_path[:-1]:
        if part in section.model_fields:
            section = find_section_type(section.model_fields[part].annotation) or section
    valid_keys = list(section.model_fields)
    close_matches = get_close_matches(key_path[-1].lower(), valid_keys, 1)
    return "unknown key. " + (
        f"Did you mean `{close_matches[0]}`?" if close_matches else f"Valid here: {', '.join(valid_keys)}."
    )


def _describe_error(error: Mapping[str, Any], key_path: tuple[str, ...], model: type[BaseModel]) -> str:
    """Translate one of pydantic's errors."""
    if error["type"] == "extra_forbidden":
        return _describe_unknown_key(key_path, model)
    if error["type"] == "missing":
        return "this setting is required. Add it."
    if error["type"] == "value_error":
        return error["msg"].removeprefix("Value error, ") + "."
    if error["type"] == "model_type":
        return f"expected settings indented below it, not {error['input']!r}."
    if error["input"] is None:
        return "has no value. Give one, or remove the line."
    return f"{error['msg']}, not {error['input']!r:.80}."


def _locate_key(key_path: tuple[str, ...], lines: LineIndex) -> tuple[str, tuple[str, int] | None]:
    """Return the dotted key as the user wrote it, and the file and line of its longest prefix that exists."""
    if "[key]" in key_path:
        key_path = key_path[:-2]
    # A single value that was wrapped in a list has an index that is not in the file.
    keys = tuple(
        key for index, key in enumerate(key_path) if not key.isdigit() or key_path[: index + 1] in lines
    )
    prefixes = (keys[:length] for length in range(len(keys), 0, -1))
    return ".".join(keys), next((lines[prefix] for prefix in prefixes if prefix in lines), None)


def find_setting_line(file: str, key_path: tuple[str, ...]) -> int | None:
    """Return the line of `file` that sets `key_path` or its longest prefix, or None if there is none."""
    _, location = _locate_key(key_path, _parse_config_file(file)[1])
    return location[1] if location else None


def load_settings(
    model: type[ModelT], files: Sequence[str], overrides: Mapping[str, Any] | None = None
) -> ModelT:
    """Merge the YAML `files` and then the `overrides`, and validate the result against `model`.

    Raises
    ------
    InputError
        With the file, line and key of the first invalid setting.
    """
    settings: dict[str, Any] = {}
    lines: LineIndex = {}
    for file in files:
        file_settings, file_lines = _parse_config_file(file)
        settings = _merge_settings(settings, file_settings)
        lines |= file_lines
    try:
        return model.model_validate(_merge_settings(settings, overrides or {}))
    except ValidationError as validation_error:
        # A misspelt key also makes the correct one missing; report the misspelling.
        error = min(validation_error.errors(), key=lambda error: error["type"] != "extra_forbidden")
        key_path = tuple(map(str, error["loc"]))
        dotted_key, location = _locate_key(key_path, lines)
        prefix = f"`{dotted_key}`: " if dotted_key else ""
        raise InputError(
            prefix + _describe_error(error, key_path, model), *(location or (files[-1], None))
        ) from None


def load_config(files: Sequence[str], overrides: Mapping[str, Any] | None = None) -> Config:
    """Load the config of a run; see `load_settings`."""
    return load_settings(Config, files, overrides)
