"""Add tracking to a repository."""
