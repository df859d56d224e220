"""Alerts: clients' profiles, what matches them, and its delivery."""
