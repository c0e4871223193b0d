"""Pictures, videos and folders of frames."""
