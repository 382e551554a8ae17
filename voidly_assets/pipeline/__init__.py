"""The asset graph as plain steps, one module per stage. Heavy libraries load inside the steps."""
