"""Scoring the detector against labelled frames."""
