"""Our intervals against fairlearn's bootstrap, for the same rates and ratios, in CPU time on one thread.

python benchmarks/interval_speed.py [--rows 10000] [--resamples 1000]
"""

import argparse
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from fairlearn.metrics import MetricFrame, false_positive_rate, selection_rate, true_positive_rate
from sklearn.metrics import accuracy_score
from threadpoolctl import threadpool_limits

from fairrefuse.steps.audit import audit

RATES = {
    "positive_rate": selection_rate,
    "recall": true_positive_rate,
    "false_positive_rate": false_positive_rate,
    "accuracy": accuracy_score,
}


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000)
    parser.add_argument("--resamples", type=int, default=1000)
    options, random = parser.parse_args(), np.random.default_rng(0)
    label = (random.random(options.rows) < 0.3).astype(int)
    prediction = (random.random(options.rows) < 0.25 + 0.45 * label).astype(int)
    table = pd.DataFrame(
        {"label": label, "prediction": prediction, "group": random.choice(["a", "b"], options.rows)}
    )

    def bootstrap() -> list[pd.DataFrame]:
        frame = MetricFrame(
            metrics=RATES,
            y_true=label,
            y_pred=prediction,
            sensitive_features=table["group"],
            n_boot=options.resamples,
            ci_quantiles=[0.025, 0.975],
            random_state=0,
        )
        frame.ratio_ci()
        return frame.by_group_ci

    ours, figures = timed(lambda: audit(table))
    theirs, limits = timed(bootstrap)
    apart = max(
        abs(figures["groups"][group][rate][end] - limit.loc[group, rate])
        for end, limit in zip(("low", "high"), limits, strict=True)
        for group in "ab"
        for rate in RATES
    )
    print(f"All of audit: {ours:.3f} s. fairlearn: {theirs:.1f} s. {theirs / ours:.0f} times.")
    print(f"The rates' limits differ by at most {apart:.4f}.")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
