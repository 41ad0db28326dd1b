"""The TRIPOD+AI checklist (Collins et al., BMJ 2024), by its item numbers and in our own words."""

from fairrefuse.assessment.results import Assessment
from fairrefuse.report.table import Table

# Each item's topic, the page's sections that answer it, and what the author must still add.
_ITEMS: dict[str, tuple[str, str, str]] = {
    "1": ("Title", "", "Name the kind of study, its population and its outcome"),
    "2": ("Abstract", "Findings", "Write it, by the separate list for abstracts"),
    "3a": ("Clinical context", "", "Say why the model is needed, and what exists"),
    "3b": ("Intended use and users", "Model card", "Say where in care it would be used"),
    "3c": ("Known inequalities", "", "Cite what is known for these groups"),
    "4": ("Aims", "", "State them"),
    "5a": ("Where the data came from", "Methods", "Describe the source, and whom it represents"),
    "5b": ("Dates", "", "Say when the data was collected"),
    "6a": ("Setting", "", "Describe the sites"),
    "6b": ("Who could take part", "", "Give the criteria"),
    "6c": ("Treatments", "", "Say what people received"),
    "7": ("Preparation and quality checks", "Methods, Data", ""),
    "8a": ("The outcome", "Methods", "Say how and when it was assessed, in each group"),
    "8b": ("Who rated the outcome", "", "Describe any raters"),
    "8c": ("Blinding of the outcome", "", "Say what raters could see"),
    "9a": ("Choice of predictors", "Methods", "Say why these were collected"),
    "9b": ("Measurement of predictors", "Data", "Name the devices, tools and times"),
    "9c": ("Who rated the predictors", "", "Describe any raters"),
    "10": ("Study size", "Findings, Participants", "Say how it was chosen"),
    "11": ("Missing data", "Methods, Participants", ""),
    "12a": ("How the data was divided", "Methods, Participants", ""),
    "12b": ("Scaling of predictors", "Methods", ""),
    "12c": ("The model and its fitting", "Methods", "Report every setting that you tried"),
    "12d": ("Handling of sites", "", "If there are several, set fold_by, or say why not"),
    "12e": ("Measures of performance", "Methods", ""),
    "12f": ("Updating of the model", "Methods", ""),
    "12g": ("How predictions were made", "Methods", ""),
    "13": ("Class imbalance", "Methods, Clinical figures", ""),
    "14": ("Steps towards fairness", "Methods, Fairness ratios", ""),
    "15": ("Output and threshold", "Methods", ""),
    "16": ("Training against evaluation data", "Methods", ""),
    "17": ("Ethics and consent", "", "Name the committee"),
    "18a": ("Funding", "", "Name the funders and their part"),
    "18b": ("Competing interests", "", "Declare them"),
    "18c": ("Protocol", "", "Say where it is, or that there is none"),
    "18d": ("Registration", "", "Give the entry, or say that there is none"),
    "18e": ("Access to the data", "", "Say who can get it"),
    "18f": ("Access to the code", "Model card", "Publish the study's repository"),
    "19": ("Patients' and the public's part", "", "Describe it, or say that there was none"),
    "20a": ("Flow of participants", "Participants", "Add anyone excluded before these files"),
    "20b": ("Who took part", "Participants", ""),
    "20c": ("Shift between the cohorts", "Shift", ""),
    "21": ("People and cases in each analysis", "Participants, Data", ""),
    "22": ("The fitted model", "Model card", "Say whether data/model can be shared"),
    "23a": ("Performance, with intervals", "Clinical figures, Fairness ratios, Performance", ""),
    "23b": ("Performance by site", "", "If there are several, list their column in report.attributes"),
    "24": ("Results of updating", "Methods", ""),
    "25": ("Interpretation", "Findings", "Relate them to earlier studies"),
    "26": ("Limitations", "Findings, Model card", "Add those of your setting"),
    "27a": ("Poor or absent input in use", "Model card", "Say what a user should then do"),
    "27b": ("What users must do and know", "", "Describe it"),
    "27c": ("Next steps", "", "Propose them"),
}
_ONLY = {
    "study": ("12f", "12g", "20c", "24"),
    "cohort": ("9a", "12a", "12b", "12c", "15", "22", "27a", "27b"),
}


def checklist(assessment: Assessment) -> Table:
    """Each item, with the sections that answer it in this report, and what is left to the author."""
    elsewhere = "For a second cohort" if assessment.kind == "study" else "For the study that made the model"
    answers = _answers(assessment) | dict.fromkeys(_ONLY[assessment.kind], (elsewhere, ""))
    rows = []
    for item, (topic, *usual) in _ITEMS.items():
        where, to_add = answers.get(item, usual)
        rows.append({"item": item, "topic": topic, "in_this_report": where, "left_to_the_author": to_add})
    return Table("TRIPOD+AI checklist", rows)


def _answers(assessment: Assessment) -> dict[str, tuple[str, str]]:
    """The items that this report answers otherwise than most, by what it holds."""
    answers: dict[str, tuple[str, str]] = {}
    model = assessment.model
    if not model:
        answers |= dict.fromkeys(["9a", "12b", "12c", "13", "15", "22", "27a"], ("", "Describe it"))
        answers["7"] = ("Data", "Describe the preparation")
        answers["11"] = ("Participants", "Say how missing values were handled")
    elif "train" not in model.settings:
        answers["13"] = ("Clinical figures", "Say how training treated it")
    if not assessment.severity:
        answers["8a"] = ("", "Define it, and say how and when it was assessed, in each group")
    if assessment.kind == "cohort":
        shift = "Shift" if assessment.shift else ""
        answers["16"] = (shift, "Compare the settings, criteria and instruments")
        answers["20c"] = (shift, "" if shift else "Compare the two cohorts")
        answers["11"] = ("Methods, Participants", "Say how many values were missing")
        answers["12d"] = ("", "If there are several, say how they were handled")
    if (study := assessment.provenance.study) and (site := study.fold_by) and study.folds > 1:
        answers["12d"] = ("Methods", "")
        by_site = site.casefold() == assessment.attribute.casefold()
        answers["23b"] = (f"{'Fairness ratios' if by_site else 'Other attributes'}, Clinical figures", "")
    if assessment.data.over_time.window:
        answers["9b"] = ("Methods, Data", "Name the devices and tools")
    if assessment.data.over_time.split_by == "time":
        answers["12d"] = ("", "If there are several, say how they were handled")
        answers["16"] = ("Methods", "Say what changed between the earlier and the later period")
    return answers
