"""Head pose, and points of MediaPipe's face mesh in the head's own axes. No face means a missing frame."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.recording import Recording
from fairrefuse.config import ExtractSettings
from fairrefuse.recordings.averaging import average_frames
from fairrefuse.recordings.decoding import MediaError
from fairrefuse.recordings.media import SEVERAL_FACES, Media

READS = "video"
LIBRARIES, EXTRA = ("mediapipe",), "face"
LEAST_PICTURES_A_SECOND = 5.0

# The mesh's points that move with expression. Left and right are the person's own.
REGIONS = {
    "right_brow": (70, 105, 107),
    "left_brow": (336, 334, 300),
    "right_eye": (160, 158, 133, 153, 144),
    "left_eye": (362, 385, 387, 373, 380),
    "iris": (468, 473),
    "nose": (1, 98, 327),
    "cheek": (205, 425),
    "lips": (61, 39, 0, 269, 291, 405, 17, 181, 13, 14),
    "jaw": (136, 152, 365),
}
_POINTS = [point for points in REGIONS.values() for point in points]
_RIGHT_EYE_CORNER, _LEFT_EYE_CORNER, _FOREHEAD, _UNDER_NOSE = 33, 263, 10, 2
FEATURES = (
    *("head_yaw", "head_pitch", "head_roll"),
    *(f"{region}_{point}_{axis}" for region, points in REGIONS.items() for point in points for axis in "xyz"),
)
_CROWDED_SHARE = 0.1


def extract(media: Media, settings: ExtractSettings) -> Recording:
    faces: list[int] = []

    def blocks() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for time, picture in media.pictures(max(settings.rate, LEAST_PICTURES_A_SECOND)):
            meshes = _meshes(picture) or _distant_meshes(picture)
            faces.append(len(meshes))
            row = describe(max(meshes, key=_size)) if meshes else np.full(len(FEATURES), np.nan)
            yield np.array([time]), row[np.newaxis]

    recording = average_frames(FEATURES, blocks(), settings.rate)
    media.measures["face_share"] = np.count_nonzero(faces) / len(faces)
    if not any(faces):
        raise MediaError("shows no face.")
    if np.mean(np.array(faces) > 1) > _CROWDED_SHARE:
        media.note(SEVERAL_FACES)
    return recording


def _size(mesh: np.ndarray) -> float:
    return float(np.linalg.norm(mesh[_LEFT_EYE_CORNER] - mesh[_RIGHT_EYE_CORNER]))


def describe(mesh: np.ndarray) -> np.ndarray:
    """FEATURES of a mesh [point, 3] in pixels.

    Angles are in degrees. Points start between the eyes' outer corners, whose distance is their unit.
    """
    across = (mesh[_LEFT_EYE_CORNER] - mesh[_RIGHT_EYE_CORNER]) / _size(mesh)
    away = np.cross(across, mesh[_UNDER_NOSE] - mesh[_FOREHEAD])
    away /= np.linalg.norm(away)
    down = np.cross(away, across)
    angles = np.arcsin(across[2]), np.arctan2(down[2], away[2]), np.arctan2(across[1], across[0])
    origin = (mesh[_LEFT_EYE_CORNER] + mesh[_RIGHT_EYE_CORNER]) / 2
    points = (mesh[_POINTS] - origin) @ np.column_stack([across, down, away]) / _size(mesh)
    return np.concatenate([np.degrees(angles), points.ravel()])


def _meshes(picture: np.ndarray) -> list[np.ndarray]:
    height, width, _ = picture.shape
    found = _process(_networks()[0], picture).multi_face_landmarks or []
    return [
        np.array([(point.x, point.y, point.z) for point in face.landmark]) * (width, height, width)
        for face in found
    ]


def _distant_meshes(picture: np.ndarray) -> list[np.ndarray]:
    """The mesh finds only a face near the camera, so another detector crops the picture for it."""
    meshes = []
    for found in _process(_networks()[1], picture).detections or []:
        box = found.location_data.relative_bounding_box
        rows, columns = (
            slice(max(0, round((start - size) * side)), max(1, round((start + 2 * size) * side)))
            for start, size, side in (
                (box.ymin, box.height, len(picture)),
                (box.xmin, box.width, picture.shape[1]),
            )
        )
        if (crop := np.ascontiguousarray(picture[rows, columns])).size:
            meshes += _meshes(crop)[:1]
    return meshes


def _process(network: Any, picture: np.ndarray) -> Any:
    with warnings.catch_warnings(action="ignore"):  # of mediapipe's own use of protobuf
        return network.process(picture)


@cache
def _networks() -> tuple[Any, Any]:
    """Each picture is searched afresh, so that a frame's features depend on no other frame or file."""
    try:
        with warnings.catch_warnings(action="ignore"):
            from mediapipe import solutions
    except ImportError as error:
        raise FairReFuseError(
            f"mediapipe cannot start ({error}). Run `pip install 'fairrefuse[face]'` "
            "under Python 3.11 or 3.12 and, on Linux, `apt-get install libgl1 libglib2.0-0`."
        ) from None
    with _without_native_logs():
        mesh = solutions.face_mesh.FaceMesh(static_image_mode=True, max_num_faces=2, refine_landmarks=True)
        networks = mesh, solutions.face_detection.FaceDetection(model_selection=1)
        for network in networks:
            _process(network, np.zeros((8, 8, 3), dtype=np.uint8))
    return networks


@contextmanager
def _without_native_logs() -> Iterator[None]:
    """MediaPipe's C++ code prints harmless warnings as it starts, and has no setting to stop them."""
    original, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    try:
        os.dup2(nowhere, 2)
        yield
    finally:
        os.dup2(original, 2)
        os.close(original)
        os.close(nowhere)
