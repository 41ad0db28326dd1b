"""The methods that a study's parameters ask for, and their names."""

from dataclasses import dataclass

from fairrefuse.params.fusion import FusionParams

_OWN_NAMES = {("cid", "refnet"): "fairrefuse"}


@dataclass(frozen=True)
class Method:
    """A debiasing variant joined to a fusion rule. A baseline has no variant, as it uses no encoder."""

    name: str
    variant: str | None
    rule: str


def method_name(variant: str, rule: str) -> str:
    return _OWN_NAMES.get((variant, rule), rule if variant == "plain" else f"{variant}_{rule}")


def plan_methods(params: FusionParams) -> list[Method]:
    fused = [
        Method(method_name(variant, rule), variant, rule)
        for variant, rules in params.methods.items()
        for rule in rules
    ]
    return [*fused, Method("constant", None, "constant")]
