"""From a frame to a verdict. No files, no network, no threads."""
