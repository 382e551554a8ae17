"""What was known on each day, as model inputs."""
