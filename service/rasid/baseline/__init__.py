"""What is normal for a source's words and style: its window, the distances to it, and their calibration."""
