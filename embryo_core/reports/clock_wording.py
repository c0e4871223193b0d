"""What is said of a time-lapse's clock."""

from embryo_core.common.text import counted
from embryo_core.records.time_lapse import TimeLapse


def about_clock(recording: TimeLapse) -> str:
    """Such as "Hours come from a times table: 285 frames, 1.4 to 72.4 h."."""
    hours = [frame.hours for frame in recording.frames if frame.hours is not None]
    frames = counted(len(recording.frames), "frame")
    if not (recording.clock and hours):
        return f"There is no clock for its {frames}."
    said = f"Hours come from {recording.clock}: {frames}, {hours[0]:.1f} to {hours[-1]:.1f} h."
    if untimed := len(recording.frames) - len(hours):
        said += f" There are none for {counted(untimed, 'frame')}."
    return said
