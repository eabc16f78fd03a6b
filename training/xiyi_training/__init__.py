"""Trains the adapter of xiyi's default model."""
