"""The options that say how data is read, which several commands share."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from fairrefuse.config.options import OPTIONS, Option

SOURCES = "simulated, nhanes, table, dvlog, daic-woz, e-daic, lmvd, or a source of your own."
DataPath = Annotated[Path | None, typer.Argument(help="The data's folder, if the source reads files.")]


@dataclass(frozen=True)
class Choices:
    """The options that the user gave, by key, with their values as params.yaml holds them."""

    given: Mapping[str, Any]

    @property
    def attribute(self) -> str | None:
        return self.given.get("attribute")

    def reading(self) -> dict[str, Any]:
        """All but the attribute."""
        return {key: value for key, value in self.given.items() if key != "attribute"}

    @contextmanager
    def asking(self, *command: object) -> Iterator[None]:
        """A choice that is needed in this block ends with the `command` that makes it."""
        from fairrefuse.cohort.choices import ChoiceNeededError, with_command

        try:
            yield
        except ChoiceNeededError as error:
            suggested = error.added_to(self.given)
            kept = {key: value for key, value in self.given.items() if key not in suggested}
            raise with_command(error, command, kept | suggested) from None


def with_choices(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each of `OPTIONS`, in place of the command's parameter `choices`."""

    @wraps(command)
    def with_options(*arguments: Any, **keywords: Any) -> None:
        typed = {key: keywords.pop(key, None) for key in OPTIONS}
        given = {key: _parsed(OPTIONS[key], value) for key, value in typed.items() if value is not None}
        command(*arguments, choices=Choices(given), **keywords)

    own = [found for name, found in inspect.signature(command).parameters.items() if name != "choices"]
    parameters = [*own, *map(_as_parameter, OPTIONS.values())]
    with_options.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_options.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_options


def _as_parameter(option: Option) -> inspect.Parameter:
    shown = typer.Option(option.flag, metavar=option.metavar or None, help=option.help)
    annotation = Annotated[option.typed | None, shown]  # type: ignore[name-defined]
    return inspect.Parameter(option.key, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _parsed(option: Option, typed: Any) -> Any:
    try:
        return option.parse(typed)
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint=option.flag) from None
