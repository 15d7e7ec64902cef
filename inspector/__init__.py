"""Streaming surface inspection."""
