"""The paragraphs of the methods section that describe the predictors and the model, as they ran."""

from collections.abc import Iterator, Mapping
from typing import Any

from fairrefuse.assessment.descriptions import Correction, ModalityDescription, ModelDescription
from fairrefuse.assessment.results import Assessment
from fairrefuse.cohort.disclosure import FEWEST_IN_A_GROUP
from fairrefuse.report.wording import counted, listed

# More would bury the text. paper/predictors.csv has them all.
MOST_NAMED_PREDICTORS = 40
_EXTRACTORS = {
    "voice": "acoustic measures of the voice",
    "egemaps": "the eGeMAPS features",
    "speech_embedding": "a pretrained speech model's embeddings",
    "face": "measures of the face",
    "text": "features of the transcript",
}
_ENCODERS = {
    "transformer": "convolutions and a transformer (width {width}, heads {heads}, layers {layers})",
    "summaries": "fixed summaries and one hidden layer",
    "mlp": "a network with one hidden layer",
}
_LONG_SEQUENCES = {"cut": ", cut at {max_frames} frames", "windows": ", in windows of {max_frames} frames"}
_VARIANTS = {
    "plain": "with no debiasing",
    "cid": "with causal interventional debiasing (Cheong, Kalkan and Gunes, 2024)",
    "cid_shuffled": "with causal interventional debiasing on shuffled groups, as a control",
    "reweighed": "with samples reweighed by group and label (Kamiran and Calders, 2012)",
    "group_dro": "with group distributionally robust optimisation (Sagawa et al., 2020)",
    "adversary": "against an adversary that predicts the group (Madras et al., 2018)",
}
_RULES = {
    "refnet": "a referee network on each modality's probability and its consistency among neighbours",
    "stacking": "logistic regression on their probabilities",
    "ensemble": "a rule that takes the class with the highest probability in any modality",
}
_EXPERTS = {
    "ridge": "ridge regressions on asinh-scaled inputs",
    "plain_ridge": "a ridge regression on standardised inputs",
    "curves": "a ridge regression on piecewise linear functions of the inputs",
    "trees": "extremely randomised trees",
}
_THRESHOLDS = {
    "argmax": "was 0.5",
    "balanced_accuracy": "maximised balanced accuracy outside the test set",
}


_SUMMARIES = {
    "spread": "spread",
    "change": "change between frames",
    "q50": "quantiles",
    "q05": "quantiles",
    "skew": "skew",
    "zeros": "share of zeros",
    "autocorrelation_1": "autocorrelation",
    "daily_cycle": "daily rhythm",
}
_WITHOUT_MODALITY = {
    "plus": "added nothing to the blend",
    "ensemble": "was passed over",
    **dict.fromkeys(["stacking", "refnet"], "had its encoder's output replaced by the mean"),
}


def predictors(assessment: Assessment) -> Iterator[str]:
    if not (model := assessment.model):
        return
    inputs = [f"{name} ({counted(count, 'feature')})" for name, count in model.features.items()]
    modalities = counted(len(inputs), "modality", "modalities")
    yield f"The model, {model.method}, read {modalities}: {listed(inputs, most=len(inputs))}."
    if extractors := [
        f"{_EXTRACTORS.get(extractor, extractor)} for {name}"
        for name, extractor in assessment.data.extractors.items()
    ]:
        yield f"From the recordings we extracted {listed(extractors, most=len(extractors))}."
    for name, names in model.predictors.items():
        noun = "predictor in {} was" if len(names) == 1 else "predictors in {} were"
        yield f"The {noun.format(name)} {listed(names, most=MOST_NAMED_PREDICTORS)}."
    if max(map(len, model.predictors.values())) > MOST_NAMED_PREDICTORS + 1:
        yield "The file predictors.csv lists them all."
    yield from _summaries(model)
    yield "Features were scaled without test data."
    yield from _missing_data(model)


def _missing_data(model: ModelDescription) -> Iterator[str]:
    """`modalities` describes the study's data, so a second cohort has none."""
    modalities = model.modalities

    def having(key: str, *, sequence: bool) -> list[str]:
        return [
            name for name, facts in modalities.items() if getattr(facts, key) and facts.sequence == sequence
        ]

    imputed = "imputed with the training mean of the scaled feature"
    if not modalities:
        yield f"Any missing value was {imputed}."
    if rows := having("missing_values", sequence=False):
        cells = sum(modalities[name].missing_values for name in rows)
        yield (
            f"In {listed(rows)}, {counted(cells, 'missing value')} {'was' if cells == 1 else 'were'} "
            f"{imputed}, with an indicator for each feature that had gaps in training."
        )
    if sequences := having("empty_frames", sequence=True):
        yield f"Frames of {listed(sequences)} with no value were skipped."
    if sequences := having("missing_values", sequence=True):
        yield f"A feature that a whole sequence of {listed(sequences)} lacked was {imputed}."
    if lacking := [
        f"no {name} for {counted(facts.samples_without, 'sample')}"
        for name, facts in modalities.items()
        if facts.samples_without
    ]:
        handling = _WITHOUT_MODALITY.get(model.rule, "was left to the fusion rule")
        yield (
            f"Samples that lacked only some modalities were kept: we had {listed(lacking, len(lacking))}. "
            f"A missing modality {handling}."
        )


def fitting(assessment: Assessment) -> Iterator[str]:
    if not (model := assessment.model):
        return
    settings, details = model.settings, assessment.main_result.details
    several = len(model.features) > 1
    variant = _VARIANTS.get(str(model.variant), f"as {model.variant}")
    yield f"One encoder{' per modality' if several else ''} was trained {variant}."
    if "lr" in settings:  # a model of format 1 did not store these
        yield from _training(settings, model.modalities)
    rule = _blend(assessment) if model.rule == "plus" else _RULES.get(model.rule, f"the rule {model.rule}")
    yield (
        f"The encoders' outputs were joined by {rule}."
        if several
        else f"The encoder's output went into {rule}."
    )
    if adjusted := details.length_adjusted:
        yield (
            f"The length of the recordings of {listed(adjusted)} predicted the label. Wherever it did, "
            "samples were given overlap weights (Li, Morgan and Zaslavsky, 2018) to even its distribution "
            "between the labels, and its trend was subtracted from the encoders' outputs."
        )
    if model.rule == "plus":
        yield from _plus(model, details.correction)
        if assessment.severity_estimates:
            yield (
                "The expected score was a logistic curve of the calibrated risk, with a normalised conformal "
                "90% interval from held-out people. It needs no group."
            )
        return
    # A plugin's rule may set a threshold of its own.
    if model.rule in _RULES and (choice := _THRESHOLDS.get(settings.get("fusion", {}).get("threshold"))):
        yield f"The threshold for a positive decision {choice}."
    else:
        yield f"The final model's threshold for a positive decision was {model.threshold:.3g}."
    yield "Scores were calibrated." if details.calibrated else "Scores were not calibrated."


def _blend(assessment: Assessment) -> str:
    """A model from before there were several experts names none, and blends ridge regressions."""
    experts = [
        _EXPERTS.get(name, f"the expert {name}")
        for name in assessment.main_result.details.experts or ["ridge"]
    ]
    outcome = "the symptom score" if assessment.severity_estimates else "the label"
    return (
        f"a blend with {listed(experts, most=len(experts))}, which learnt {outcome} from the features. Its "
        "weights were non-negative, and fitted on held-out scores"
    )


def _training(settings: Mapping[str, Any], modalities: Mapping[str, ModalityDescription]) -> Iterator[str]:
    encoder, train = settings["encoder"], settings["train"]
    sequences = [name for name, facts in modalities.items() if facts.sequence]
    rows = [name for name in modalities if name not in sequences]
    if sequences or not modalities:
        kind = _ENCODERS.get(encoder["sequences"], "the encoder {sequences}").format_map(encoder)
        if encoder["sequences"] != "summaries":
            kind += _LONG_SEQUENCES[encoder["long_sequences"]].format_map(encoder)
        yield f"{f'Sequences ({listed(sequences)})' if sequences else 'Any sequences'} went through {kind}."
    if rows or not modalities:
        kind = _ENCODERS.get(encoder["rows"], "the encoder {rows}").format_map(encoder)
        yield f"{f'Single rows ({listed(rows)})' if rows else 'Any single rows'} went through {kind}."
    loss = "a class-balanced" if train["balanced"] else "an unweighted"
    yield (
        f"Networks were fitted with Adam (learning rate {settings['lr']:g}, batches of "
        f"{settings['batch_size']}, at most {counted(settings['epochs'], 'epoch')}) and {loss} loss, "
        "and kept the epoch with the lowest loss on held-out people."
    )
    if train["cross_fit"]:
        yield "They were cross-fitted in five parts, so that every training person had a held-out score."


def _summaries(model: ModelDescription) -> Iterator[str]:
    """The statistics of sequences, if the model reads them."""
    if model.rule == "plus" or model.settings.get("encoder", {}).get("sequences") == "summaries":
        for name, facts in model.modalities.items():
            kinds = dict.fromkeys(_SUMMARIES[key] for key in facts.summaries if key in _SUMMARIES)
            if facts.sequence:
                yield f"Each feature of {name} was summarised by its {listed(['mean', *kinds], most=9)}."


def _plus(model: ModelDescription, correction: Correction | None) -> Iterator[str]:
    settings = model.settings.get("fusion", {}).get("plus", {})
    if settings.get("smoothing"):
        yield "Scores were smoothed over nearest neighbours."
    if strength := settings.get("strength"):
        attributes = listed([model.attribute or "group", *settings.get("attributes", ())])
        yield (
            f"An offset for each group of {FEWEST_IN_A_GROUP} people or more was then fitted to even the "
            f"true- and false-positive rates by {attributes} "
            f"(strength {strength:g}). Groups are inferred from the features, so none is needed to predict."
        )
        if correction and correction.runs_corrected < correction.runs:
            yield (
                f"The data supported offsets in {correction.runs_corrected} of "
                f"{counted(correction.runs, 'run')}."
            )
        if model.corrected == []:
            yield "The final model has none."
    aim = (
        f"reach a sensitivity of {settings['recall']:g}"
        if settings.get("recall")
        else "maximise balanced accuracy"
    )
    yield f"Scores were calibrated, and the threshold set to {aim}, without test data."
