"""The results that the paper's text gives (Cheong, Kalkan and Gunes, 2024), for comparison with ours."""

from collections.abc import Mapping

from fairrefuse.assessment.results import MethodResult, PaperComparison, PaperRow

PAPER_RATIOS = ("statistical_parity", "equal_opportunity", "equalised_odds", "equal_accuracy")
_METRICS = ("precision", "recall", "f1", *PAPER_RATIOS)
# Keyed by our nearest method. We take the paper's multimodal baseline to be Yoon's cross-attention model.
_PUBLISHED: dict[str, dict[str, tuple[float | None, ...]]] = {
    "dvlog": {
        "cross_attention": (None, 0.58, 0.59, None, None, None, None),
        "cid_cross_attention": (None, 0.61, 0.62, None, None, None, None),
        "fairrefuse": (None, 0.82, 0.70, 1.03, 1.02, 1.06, 1.05),
    },
    "daic-woz": {
        "cross_attention": (0.56, 0.52, 0.53, 0.75, 0.88, 0.77, 0.87),
        "cid_cross_attention": (0.58, 0.59, 0.59, 0.85, 0.81, 0.83, 1.23),
        "ensemble": (None, None, None, 284.78, None, None, None),
        "stacking": (None, None, None, 0.0, None, None, None),
        "fairrefuse": (None, None, None, 22.58, None, None, None),
    },
    "e-daic": {
        "audio_alone": (0.50, 0.51, 0.50, 0.53, 0.64, 0.70, 0.74),
        "cid_audio_alone": (0.54, 0.57, 0.56, 0.83, 0.74, 0.77, 0.82),
        "ensemble": (None, None, None, 281.78, None, None, None),
        "stacking": (None, None, None, 0.0, None, None, None),
        "fairrefuse": (None, None, None, 18.6, None, None, None),
    },
}
_ALWAYS = (
    "No code was published: our equations are rebuilt from the paper's prose, and its open choices are ours.",
    "The paper's prose gives no intervals, and does not say how equalised odds combines its two rates.",
    "Its ratios are by gender, the minority over the majority. Ours follow this study's reference group.",
)
_DAIC_RECALL = "Its recalls cannot be one run's positive-class recall on the official test set."
_CAVEATS = {
    "dvlog": "On D-Vlog's official test split, calling everyone depressed scores an F1 of 0.73.",
    "daic-woz": "The paper has 185 people, 19% positive, where the release has 189, 30% positive. "
    + _DAIC_RECALL,
    "e-daic": _DAIC_RECALL,
}


def compare_with_paper(source: str, methods: Mapping[str, MethodResult]) -> PaperComparison | None:
    """The paper's metrics beside those of our nearest `methods`. None unless the paper used that source."""
    if source not in _PUBLISHED:
        return None
    rows = []
    for method, published in _PUBLISHED[source].items():
        rows.append(PaperRow(method, "paper", dict(zip(_METRICS, published, strict=True))))
        if method in methods:
            ours = methods[method].metrics()
            rows.append(PaperRow(method, "this study", {name: ours[name] for name in _METRICS}))
    return PaperComparison(rows, [*_ALWAYS, _CAVEATS[source]])
