"""The methods that a study's parameters ask for, and their names."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from fairrefuse.core import registry
from fairrefuse.core.errors import FairReFuseError
from fairrefuse.params.fusion import FusionParams, FusionSettings
from fairrefuse.params.methods import ProbeParams

CROSS_ATTENTION = "cross_attention"
# These use one modality, no encoder, or the group.
_NOT_FOR_MODELS = ("alone", "constant", "length", "logistic", "threshold_optimizer")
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


def plan_methods(params: FusionParams) -> list[Method]:
    fused = [
        method
        for variant, rules in params.methods.items()
        for rule in rules
        for method in _join(variant, rule, params)
    ]
    joint = [
        Method(_name(variant, CROSS_ATTENTION), variant, "alone", (CROSS_ATTENTION,))
        for variant in params.cross_attention
    ]
    return [*fused, *joint, *(Method(rule, None, rule) for rule in [*params.baselines, "constant"])]


def choose_method(params: ProbeParams, name: str | None) -> Method:
    """The method to keep as a model: the one named, or else ours, or the paper's, or the first."""
    choices = {
        _name(variant, rule): Method(_name(variant, rule), variant, rule, tuple(params.modalities))
        for variant, rules in params.methods.items()
        for rule in rules
        if rule not in _NOT_FOR_MODELS
    }
    name = name or next((it for it in ["fairrefuse_plus", "fairrefuse", *choices] if it in choices), None)
    if name not in choices:
        raise FairReFuseError(
            f"`model.method` is {name or 'null'}, but of this study's `methods` a model can be made from "
            f"{', '.join(choices) or 'none: add a rule such as stacking'}."
        )
    return choices[name]


def parts_of(name: str) -> tuple[str, str]:
    """The variant and rule of a method that can be a model."""
    rules = [rule for rule in registry.entries("rules") if rule not in _NOT_FOR_MODELS]
    pairs = {
        _name(variant, rule): (variant, rule) for variant in registry.entries("variants") for rule in rules
    }
    if name not in pairs:
        raise FairReFuseError(
            f"'{name}' is not a method. Try fairrefuse_plus, fairrefuse, stacking or cid_stacking."
        )
    return pairs[name]


def _join(variant: str, rule: str, params: FusionParams) -> Iterator[Method]:
    if rule == "alone":
        yield from (Method(_name(variant, f"{it}_alone"), variant, rule, (it,)) for it in params.modalities)
        return
    method = Method(_name(variant, rule), variant, rule, tuple(params.modalities))
    yield method
    if method.name == "fairrefuse":
        yield from (replace(method, name=f"{method.name}_k{k}", k=k) for k in params.consistency.sweep)
    if method.name == "fairrefuse_plus":
        plus = params.fusion.plus
        percents = {round(100 * it): it for it in plus.frontier if it != plus.strength}
        yield from (replace(method, name=f"{method.name}_at_{n}", strength=it) for n, it in percents.items())


def _name(variant: str, rule: str) -> str:
    return _OWN_NAMES.get((variant, rule), rule if variant == "plain" else f"{variant}_{rule}")
