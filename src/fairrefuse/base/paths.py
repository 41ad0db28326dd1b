"""Where a study keeps its artifacts, relative to its root. dvc.yaml names the same paths."""

from pathlib import Path

PARAMS = Path("params.yaml")
READ_PLAN = Path("reading.yaml")
PIPELINE = Path("dvc.yaml")
LOCK = Path("dvc.lock")
GITIGNORE = Path(".gitignore")
GITATTRIBUTES = Path(".gitattributes")
DVCIGNORE = Path(".dvcignore")
STAGES = Path("stages")
# The version of fairrefuse that made a study, and digests of the files that it put there.
RECORD = Path("fairrefuse.json")
# One hash for each installed package, and the file that tells dvc.yaml where they are.
CODE_HASHES = Path("stages/code")
CODE_PLACE = Path("stages/code.yaml")
PLUGINS = Path("plugins")
# A DVC dependency cannot be optional, so sources without files point `data.path` here.
NO_PATH = Path("stages/no-path.txt")

PLAN = Path("data/plan")
EXTRACTED = Path("data/extracted")
SAMPLES = Path("data/samples.parquet")
SPLITS = Path("data/splits.parquet")
FINDINGS = Path("data/findings.json")
FEATURES = Path("data/features")
POOLED = Path("data/pooled")
CHECKPOINTS = Path("data/checkpoints")
CURVES = Path("data/curves")
EMBEDDINGS = Path("data/embeddings")
CONSISTENCY = Path("data/consistency")
FUSION = Path("data/fusion")
PREDICTIONS = Path("data/predictions.parquet")
EVALUATION = Path("data/evaluation")
MODEL = Path("data/model")
METRICS = Path("metrics")
REPORTS = Path("reports")
# Local state that neither git nor DVC tracks.
LOCAL = Path(".fairrefuse")


def modality_table(folder: Path, modality: str) -> Path:
    """The file in `folder` that holds a modality."""
    return folder / f"{modality}.parquet"
