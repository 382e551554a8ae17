"""Alerts: what is news, the record of it, the feed, and sending."""
