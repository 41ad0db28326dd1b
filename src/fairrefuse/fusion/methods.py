"""The methods that a study's parameters ask for, and their names."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

from fairrefuse.base import registry
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.config import FusionSettings, Params
from fairrefuse.fusion.rule import Rule

CROSS_ATTENTION = "cross_attention"
ALONE = "alone"  # the rule that gives one method for each modality
# They are not rules, as they read what no rule may see. `already_known` gives their inputs.
WITHOUT_FEATURES = ("demographics", "last_score", "conditions")
_OWN_NAMES = {("cid", "refnet"): "fairrefuse", ("plain", "plus"): "fairrefuse_plus"}


@dataclass(frozen=True)
class Method:
    """A debiasing variant joined to a fusion rule. A baseline has no variant, as it uses no encoder."""

    name: str
    variant: str | None
    rule: str
    networks: tuple[str, ...] = ()  # modalities, or CROSS_ATTENTION: the networks whose outputs it reads
    k: int | None = None  # set where the method is an extra point of the sweep over k
    strength: float | None = None  # set where it is an extra point of the frontier

    @property
    def is_sweep(self) -> bool:
        return self.k is not None or self.strength is not None

    def settings(self, shared: FusionSettings) -> FusionSettings:
        if self.strength is None:
            return shared
        return shared.model_copy(update={"plus": shared.plus.model_copy(update={"strength": self.strength})})


def plan_methods(params: Params) -> list[Method]:
    """Every method to fit, with the baselines last."""
    fused = [
        method
        for variant, rules in params.methods.items()
        for rule in rules
        for method in _join(variant, rule, params)
    ]
    joint = [
        Method(_name(variant, CROSS_ATTENTION), variant, ALONE, (CROSS_ATTENTION,))
        for variant in params.cross_attention
    ]
    baselines = [name for name in [*params.baselines, "constant"] if name not in WITHOUT_FEATURES]
    return [*fused, *joint, *(Method(rule, None, rule) for rule in baselines)]


def needs_group(rule: str) -> bool:
    """Whether the rule must be told each sample's group in order to predict."""
    return Rule(rule).needs_group


def needs_bank(rule: str) -> bool:
    """Whether the rule may read consistency, which is measured against a bank of training samples."""
    return Rule(rule).reads_consistency


def choose_method(params: Params, name: str | None) -> Method:
    """The method to export: the one named, or else ours, the paper's, or the first that can be one."""
    choices = {
        _name(variant, rule): Method(_name(variant, rule), variant, rule, tuple(params.modalities))
        for variant, rules in params.methods.items()
        for rule in rules
        if rule != ALONE
    }
    for wanted in [name] if name else ["fairrefuse_plus", "fairrefuse", *choices]:
        if wanted in choices and not needs_group(choices[wanted].rule):
            return choices[wanted]
    usable = [method.name for method in choices.values() if not needs_group(method.rule)]
    raise FairReFuseError(
        f"`model.method` is {name or 'null'}. A model fuses all modalities and is given no group, so "
        f"its rule cannot define `decide`. Of this study's `methods`, these qualify: "
        f"{', '.join(usable) or 'none. Add a rule such as stacking'}."
    )


def parts_of(name: str) -> tuple[str, str]:
    """The variant and rule of the method that has this name."""
    for variant, rule in product(registry.entries("variants"), registry.entries("rules")):
        if _name(variant, rule) == name:
            return variant, rule
    raise FairReFuseError(
        f"'{name}' is not a method. Try fairrefuse_plus, fairrefuse, stacking or cid_stacking."
    )


def _join(variant: str, rule: str, params: Params) -> Iterator[Method]:
    if rule == ALONE:
        yield from (
            Method(_name(variant, f"{name}_alone"), variant, rule, (name,)) for name in params.modalities
        )
        return
    method = Method(_name(variant, rule), variant, rule, tuple(params.modalities))
    yield method
    if method.name == "fairrefuse":
        yield from (replace(method, name=f"{method.name}_k{k}", k=k) for k in params.consistency.sweep)
    if method.name == "fairrefuse_plus":
        plus = params.fusion.plus
        percents = {
            round(100 * strength): strength for strength in plus.frontier if strength != plus.strength
        }
        for percent, strength in percents.items():
            yield replace(method, name=f"{method.name}_at_{percent}", strength=strength)


def _name(variant: str, rule: str) -> str:
    return _OWN_NAMES.get((variant, rule), rule if variant == "plain" else f"{variant}_{rule}")
