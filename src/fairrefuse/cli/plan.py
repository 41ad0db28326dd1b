"""`fairrefuse plan`."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from fairrefuse.base.errors import printable

_CRITERIA = {
    "shrinkage": "coefficients need shrinking by at most 10%",
    "optimism": "the fit's R squared is optimistic by at most 0.05",
    "prevalence": "the overall risk is known to within 0.05",
}


def plan(
    prevalence: Annotated[
        float, typer.Option(metavar="SHARE", help="The share of people who are depressed.")
    ],
    auc: Annotated[float, typer.Option("--auc", metavar="AUC", help="The AUC that you expect of the model.")],
    groups: Annotated[
        str, typer.Option(metavar="NAME=SHARE,...", help="Each group's share of the people.")
    ] = "female=0.5,male=0.5",
    predictors: Annotated[int, typer.Option(metavar="COUNT", help="The number of features.")] = 20,
    ratio: Annotated[
        float,
        typer.Option(
            "--ratio", metavar="RATIO", help="The true ratio of each group's rates to the largest group's."
        ),
    ] = 1.0,
    power: Annotated[float, typer.Option(metavar="CHANCE", help="The wanted chance of a verdict.")] = 0.8,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Say how many people a study needs to fit a model and to decide its fairness. It reads no data."""
    from fairrefuse.assessment.planning import plan_study

    needed = plan_study(prevalence, _shares(groups), auc, predictors=predictors, ratio=ratio, power=power)
    if as_json:
        print(json.dumps(asdict(needed), indent=2))
        return
    print(f"To fit a model with {predictors} predictors: {max(needed.to_fit.values()):,} people.")
    print("That is the largest of Riley and colleagues' criteria, for an unpenalised regression:")
    for criterion, people in needed.to_fit.items():
        print(f"{people:>12,}  {_CRITERIA[criterion]}")
    print(
        f"\nTo decide a fairness ratio with {power:.0%} power, "
        f"if it is truly {ratio:g} against {printable(needed.reference)}:"
    )
    for name, enough in needed.to_decide.items():
        print(f"{'none would' if enough is None else f'{enough:,}':>12}  {name}")
    print(
        "\nThis assumes one sample a person, everyone tested through folds, one prevalence in all groups,\n"
        f"a recall of {needed.recall:.2f} and a false-positive rate of {needed.false_positive_rate:.2f}."
    )


def _shares(typed: str) -> dict[str, float]:
    entries = [entry.rpartition("=") for entry in typed.split(",")]
    try:
        shares = {
            name.strip() or f"group {number}": float(share)
            for number, (name, _, share) in enumerate(entries, 1)
        }
    except ValueError:
        raise typer.BadParameter("write shares as in female=0.6,male=0.4", param_hint="--groups") from None
    if len(shares) < len(entries):
        raise typer.BadParameter("name each group once", param_hint="--groups")
    return shares
