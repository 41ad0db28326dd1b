"""A paper's methods section, written from the parameters and the counts."""

from collections.abc import Iterator

from fairrefuse.evaluation.attributes import CROSS
from fairrefuse.evaluation.bootstrap import RESAMPLES
from fairrefuse.evaluation.metrics import Metrics
from fairrefuse.evaluation.verdicts import BAND
from fairrefuse.report.tables import main_methods
from fairrefuse.report.wording import counted, listed, people

_SOURCES = {
    "simulated": "a simulated cohort, which describes no real people",
    "table": "the authors' cohort",
    "nhanes": "the US National Health and Nutrition Examination Survey of 2017-2018",
    **{
        name.lower().replace("d-v", "dv"): f"the {name} corpus"
        for name in ("D-Vlog", "DAIC-WOZ", "E-DAIC", "LMVD")
    },
}
_EXTRACTORS = {
    "voice": "acoustic measures of the voice",
    "egemaps": "the eGeMAPS features",
    "speech_embedding": "a pretrained speech model's embeddings",
    "face": "measures of the face",
    "text": "features of the transcript",
}
_ENCODERS = {
    "transformer": "convolutions and a transformer (width {width}, heads {heads}, layers {layers})",
    "summaries": "fixed summaries (quantiles, spread, changes, autocorrelation and daily rhythm) "
    "and one hidden layer",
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
    "ensemble": "taking the class with the highest probability in any of them",
    "plus": "a blend with ridge regressions on each feature's mean and summaries, "
    "weighted on scores that leave each training person out",
}
_THRESHOLDS = {
    "argmax": "was 0.5",
    "balanced_accuracy": "maximised balanced accuracy among people outside the test set",
}


def methods_paragraphs(results: Metrics) -> list[str]:
    parts = (_participants(results), _model(results), _evaluation(results), _statistics(results))
    return [text for part in parts if (text := " ".join(part))]


def _participants(results: Metrics) -> Iterator[str]:
    steps = results["participants"]["flow"]
    if not steps:
        return
    source, analysed = steps[0], next(step for step in steps if step["step"] == "analysed")
    repeated = source["samples"] != source["people"]

    def size(step: Metrics) -> str:
        return f"{counted(step['samples'], 'sample')} from " * repeated + people(step["people"])

    yield (
        f"We used {_SOURCES.get(results['source'], 'the source ' + results['source'])}, with {size(source)}."
    )
    left_out = [
        f"{counted(step['samples'], 'sample') if repeated else people(step['people'])} because "
        f"{step['reason']}"
        for step in steps
        if step["step"] == "left out"
    ]
    if left_out:
        yield f"We left out {listed(left_out, most=len(left_out))}, which left {size(analysed)}."
    positive, share = analysed["positive_people"], analysed["positive_people"] / analysed["people"]
    yield (
        f"Of these, {people(positive)} ({share:.1%}) had {'at least one' if repeated else 'a'} positive "
        "label."
    )
    if severity := results["severity"]:
        yield (
            f"A label was positive at a {severity['instrument'] or 'symptom'} score of "
            f"{severity['cutoff']:g} or more."
        )


def _model(results: Metrics) -> Iterator[str]:
    if not (model := results["model"]):
        return
    settings, details = model["settings"], results["methods"][results["main"]]["details"]
    inputs = [f"{name} ({counted(count, 'feature')})" for name, count in model["features"].items()]
    yield f"The model, {model['method']}, read {listed(inputs, most=len(inputs))}."
    if extractors := [
        f"{_EXTRACTORS.get(it, it)} for {name}" for name, it in results["data"]["extractors"].items()
    ]:
        yield f"From the recordings we extracted {listed(extractors)}."
    yield (
        "Features were scaled on training people only. Missing values and modalities were masked, and "
        "excluded nobody."
    )
    yield f"One encoder per modality was trained {_VARIANTS.get(model['variant'], 'as ' + model['variant'])}."
    if "lr" in settings:  # a model of format 1 did not store these
        yield from _training(settings, model)
    yield f"The encoders' outputs were joined by {_RULES.get(model['rule'], 'the rule ' + model['rule'])}."
    if model["rule"] == "plus":
        yield from _plus(model, details.get("correction"))
    elif rule := _THRESHOLDS.get(settings.get("fusion", {}).get("threshold")):
        yield f"The threshold for a positive decision {rule}. Scores were not calibrated."


def _training(settings: Metrics, model: Metrics) -> Iterator[str]:
    encoder, train, sequences = settings["encoder"], settings["train"], model["sequences"]
    if sequences != []:
        kind = _ENCODERS.get(encoder["sequences"], "the encoder {sequences}").format_map(encoder)
        if encoder["sequences"] != "summaries":
            kind += _LONG_SEQUENCES[encoder["long_sequences"]].format_map(encoder)
        which = f"Sequences ({listed(sequences)})" if sequences else "Any sequences"
        yield f"{which} went through {kind}."
    if sequences != list(model["features"]):
        kind = _ENCODERS.get(encoder["rows"], "the encoder {rows}").format_map(encoder)
        yield f"Any single rows went through {kind}."
    loss = "a class-balanced" if train["balanced"] else "an unweighted"
    yield (
        f"Networks were fitted with Adam (learning rate {settings['lr']:g}, batches of "
        f"{settings['batch_size']}, at most {counted(settings['epochs'], 'epoch')}) and {loss} loss, "
        "and kept the epoch with the lowest loss on held-out people."
    )
    if train["cross_fit"]:
        yield "They were cross-fitted in five parts, so that every training person had a held-out score."


def _plus(model: Metrics, correction: Metrics | None) -> Iterator[str]:
    settings = model["settings"].get("fusion", {}).get("plus", {})
    if settings.get("smoothing"):
        yield "Scores were smoothed over nearest neighbours."
    if strength := settings.get("strength"):
        attributes = listed([model["attribute"] or "group", *settings.get("attributes", ())])
        yield (
            "An offset for each group was then fitted to even the true- and false-positive rates by "
            f"{attributes} "
            f"(strength {strength:g}). Groups are inferred from the features, so none is needed to predict."
        )
        if correction and correction["runs_corrected"] < correction["runs"]:
            yield (
                f"The data supported offsets in {correction['runs_corrected']} of "
                f"{counted(correction['runs'], 'run')}."
            )
        if model["corrected"] == []:
            yield "The final model has none."
    aim = (
        f"reach a sensitivity of {settings['recall']:g}"
        if settings.get("recall")
        else "maximise balanced accuracy"
    )
    yield f"Scores were calibrated, and the threshold set to {aim}, without test people."


def _evaluation(results: Metrics) -> Iterator[str]:
    provenance, main = results["provenance"], results["methods"][results["main"]]
    if results["kind"] == "cohort":
        developed = f" on {people(sum(results['model']['people'].values()))}"
        yield (
            f"The model had been developed{developed}, and was applied to this cohort unchanged, "
            f"with its threshold of {results['model']['threshold']:.3g}."
        )
    if results["kind"] != "study":
        return
    if provenance.get("fold_by"):
        yield (
            f"Each {provenance['fold_by']} was left out in turn ({provenance['folds']} folds), and the "
            "test predictions were pooled."
        )
    elif provenance["folds"] > 1:
        yield (
            f"We used {provenance['folds']}-fold cross-validation by person, and pooled the test predictions."
        )
    else:
        parts = [f"{step['people']:,} {step['step']}" for step in results["participants"]["flow"][-3:]]
        split = (
            "The source's own split"
            if results["data"]["official_split"] == "used"
            else "One random split by person"
        )
        yield f"{split} gave {listed(parts)} people."
    if results["split"] == "validation":
        yield "Test labels were withheld, so results are for the validation people, who also guided training."
    if main["seeds"] > 1:
        yield f"Training was repeated with {main['seeds']} seeds, and results were averaged."
    if results["model"] and results["model"]["refitted"]:
        yield (
            "The final model was fitted on everyone in the same way, and its figures are "
            "cross-validated estimates."
        )
    if rivals := [name for name in main_methods(results) if name != results["main"]]:
        yield f"On the same people, we also evaluated {listed(rivals, most=len(rivals))}."


def _statistics(results: Metrics) -> Iterator[str]:
    main = results["methods"][results["main"]]
    others = [name for name in main["attributes"] if CROSS not in name]
    yield (
        "We report the AUC, pooled and within groups, sensitivity, specificity, predictive values, "
        "calibration slope and intercept, and net benefit."
    )
    yield (
        f"Fairness by {listed([results['attribute'], *others])} was measured by each group's rates over "
        "a reference "
        f"group's. A ratio counted as fair if its interval lay within {BAND[0]} to {BAND[1]}."
    )
    yield (
        "Intervals are 95%: Wilson's for rates, Miettinen and Nurminen's for ratios, and Newcombe's for "
        "the AUC."
    )
    if main["samples"] > main["people"]:
        yield "They allow for repeated samples through Korn and Graubard's effective sample size."
    if primary := sum(found["primary"] for found in results["comparisons"]):
        yield (
            f"Methods were compared by a paired bootstrap over people ({RESAMPLES:,} resamples), "
            f"with Holm's adjustment over {counted(primary, 'primary comparison')}."
        )
    yield f"The analysis used fairrefuse {results['provenance']['version']}."
