"""The embedded index: storing stories, searching them, alerts and export."""
