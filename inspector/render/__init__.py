"""What people look at: overlays, HTML and reports."""
