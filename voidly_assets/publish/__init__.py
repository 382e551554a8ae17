"""What readers see: sidecars, the report and the API."""
