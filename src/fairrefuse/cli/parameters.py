"""`fairrefuse parameters`."""

from typing import Annotated

import typer

from fairrefuse.config.reference import default_params_file, reference_page


def parameters(
    as_yaml: Annotated[bool, typer.Option("--yaml", help="Print a params.yaml with the defaults.")] = False,
) -> None:
    """Describe every key of params.yaml."""
    print(default_params_file() if as_yaml else reference_page(), end="")
