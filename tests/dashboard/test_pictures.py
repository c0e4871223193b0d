from embryo_core.common.files import File
from embryo_core.dashboard import pictures
from embryo_core.records.embryo import Picture
from embryo_core.scoring.analysis import PictureRequest, analyse
from tests.helpers import drawn


def uri_of(content, video_frame):
    picture = Picture(File.in_memory("well.avi", content), digest="video", video_frame=video_frame)
    (analysis,) = analyse([PictureRequest(picture)])
    return pictures.uri(analysis, 64, whole=True)


def test_two_frames_of_one_video_are_two_pictures():
    pictures.forget()
    assert uri_of(drawn(1), video_frame=1) != uri_of(drawn(2), video_frame=2)


def test_a_picture_is_kept_until_all_are_forgotten():
    pictures.forget()
    kept = uri_of(drawn(1), video_frame=1)
    assert uri_of(b"erased", video_frame=1) == kept
    pictures.forget()
    assert uri_of(b"erased", video_frame=1) is None
