"""Column names for the feature files that carry none."""

_FORMANT_PARTS = ("frequency", "bandwidth", "amplitudeLogRelF0")
_SPECTRAL = ("Loudness", "alphaRatio", "hammarbergIndex", "slope0-500", "slope500-1500", "spectralFlux")
_VOICED = (
    "F0semitoneFrom27.5Hz",
    "jitterLocal",
    "shimmerLocaldB",
    "HNRdBACF",
    "logRelF0-H1-H2",
    "logRelF0-H1-A3",
)


def numbered(prefix: str, count: int, start: int = 0) -> tuple[str, ...]:
    return tuple(f"{prefix}{index}" for index in range(start, start + count))


EGEMAPS = (
    *(f"{name}_sma3" for name in (*_SPECTRAL, *numbered("mfcc", 4, start=1))),
    *(f"{name}_sma3nz" for name in _VOICED),
    *(f"F{formant}{part}_sma3nz" for formant in (1, 2, 3) for part in _FORMANT_PARTS),
)
COVAREP = (
    *("F0", "VUV", "NAQ", "QOQ", "H1H2", "PSP", "MDQ", "peakSlope", "Rd", "Rd_conf", "creak"),
    *numbered("MCEP_", 25),
    *numbered("HMPDM_", 25),
    *numbered("HMPDD_", 13),
)
FORMANTS = numbered("F", 5, start=1)
LANDMARKS = numbered("x_", 68) + numbered("y_", 68)
